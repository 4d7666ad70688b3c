#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace netkiln {

/// Some files, by the names that they have in an archive's copy of their folder.
using FileSet = std::map<std::filesystem::path, std::filesystem::path>;

/// A file's own name from its folder, unless that leads out of the folder or is hidden.
std::filesystem::path packed_name(const std::filesystem::path& name);

FileSet file_set(const std::filesystem::path& folder, const std::vector<std::string>& names);
/// All the visible files of a folder. Throws InputError.
FileSet file_set(const std::filesystem::path& folder);

/// As `sha256_of_path` of the archive's copy. Throws InputError.
std::string sha256_of_files(const FileSet& files);

}  // namespace netkiln
