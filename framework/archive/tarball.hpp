#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace netkiln {

/// Writes a .tar.gz whose bytes depend only on the names and the files' contents.
/// `files` maps each name in the archive to the file that is stored under it.
void write_tarball(const std::filesystem::path& path,
                   const std::map<std::string, std::filesystem::path>& files);

/// Unpacks into an empty folder. Throws InputError for an archive that is damaged, that has
/// anything but files and folders inside that folder, or that unpacks to more than 1 GiB and more
/// than 200 times its own size.
void unpack_tarball(const std::filesystem::path& path, const std::filesystem::path& folder);

}  // namespace netkiln
