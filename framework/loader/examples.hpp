#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace netkiln {

/// A table of the experiments that come with netkiln: each one's name and its opening comment.
std::string list_examples();

/// Copies the named examples, or all if none is named, with every file that they name. They keep
/// their folders below `folder`. Returns the experiments' paths. Nothing is overwritten.
std::vector<std::filesystem::path> copy_examples(const std::vector<std::string>& names,
                                                 const std::filesystem::path& folder);

}  // namespace netkiln
