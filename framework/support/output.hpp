#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace netkiln {

/// The file's ending in lower case. Throws InputError unless it is one of `endings`, which also
/// keeps a slip of the hand from replacing an experiment or a data file.
std::string require_ending(const std::filesystem::path& file,
                           const std::vector<std::string>& endings);

/// Every plot and page holds this text.
inline constexpr std::string_view output_signature = "Written by netkiln";

/// Writes the file whole or not at all, in a folder that is made if need be, and says so. Throws
/// InputError rather than replace a file without the `signature` of an earlier output.
void save_output(const std::filesystem::path& file, std::string_view bytes,
                 std::string_view signature = output_signature);

}  // namespace netkiln
