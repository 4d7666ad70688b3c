#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "support/temporary_path.hpp"

namespace netkiln {

/// The whole of a regular file. Throws InputError, which names the file and the cause.
std::string read_file(const std::filesystem::path& path);

/// Writes beside `path`, syncs and renames, so that the file is either the old one or the new one.
/// Throws std::runtime_error, which names the file.
void write_file(const std::filesystem::path& path, std::string_view bytes);

/// Whether this is what an unfinished `write_file` leaves behind.
bool is_unfinished_write(const std::filesystem::path& path);

/// The regular files below a folder that are not hidden, relative to it and sorted.
std::vector<std::filesystem::path> visible_files(const std::filesystem::path& folder);

/// A new folder that only this user can enter. It is removed with the object.
class TemporaryFolder : public TemporaryPath {
 public:
  TemporaryFolder();
};

/// netkiln's folder under XDG_CACHE_HOME and XDG_STATE_HOME. Neither need exist yet.
std::filesystem::path cache_folder();
std::filesystem::path state_folder();

/// libnetkiln's own file, behind any links, and the program that was installed with it.
const std::filesystem::path& library_path();
std::filesystem::path program_path();

}  // namespace netkiln
