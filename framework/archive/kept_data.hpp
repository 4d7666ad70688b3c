#pragma once

#include <filesystem>

#include "archive/run_info.hpp"

// A run or a sweep keeps a copy of data that will not last, such as a file made from memory.

namespace netkiln {

/// The path of such data is relative to its run, and that of any other absolute.
inline bool is_kept_by_run(const RecordedFile& data) { return !data.path.starts_with('/'); }

/// As `write_file`, in a folder that is made if need be.
void write_copy(const std::filesystem::path& original, const std::filesystem::path& copy);

}  // namespace netkiln
