#pragma once

#include <filesystem>

// A folder that exists cannot be filled in one step. It holds a mark until run.json is there, so
// that what a kill leaves behind can be told from the user's own files.
namespace netkiln {

/// Marks an empty or partly filled folder, whose lock the caller holds, and empties it otherwise.
void begin_start(const std::filesystem::path& folder);

/// Takes the mark away, once run.json is written.
void finish_start(const std::filesystem::path& folder);

/// Removes all that a start wrote, with its mark and its lock.
void undo_start(const std::filesystem::path& folder);

/// Whether a folder is empty, or holds only what a start writes before run.json.
bool is_empty_or_partial_start(const std::filesystem::path& folder);

}  // namespace netkiln
