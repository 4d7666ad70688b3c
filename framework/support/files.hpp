#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace netkiln {

/// The whole of a regular file. Throws InputError, which names the file and the cause.
std::string read_file(const std::filesystem::path& path);

/// Writes beside `path`, syncs and renames, so that the file is either the old one or the new one.
/// Throws std::runtime_error, which names the file.
void write_file(const std::filesystem::path& path, std::string_view bytes);

/// netkiln's folder under XDG_CACHE_HOME and XDG_STATE_HOME. Neither need exist yet.
std::filesystem::path cache_folder();
std::filesystem::path state_folder();

}  // namespace netkiln
