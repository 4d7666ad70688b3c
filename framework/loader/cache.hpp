#pragma once

#include <filesystem>

#include "loader/plugin_files.hpp"

namespace netkiln {

/// The plugin as a library in a folder of its own in the user's cache, compiled if need be.
/// It is made from the bytes in `plugin`, so what runs is exactly what was hashed.
/// Throws InputError with the compiler's own lines.
std::filesystem::path cached_library(const PluginFiles& plugin);

/// Where, beside a cached library, its passed checks are marked. Compiling it again empties this.
std::filesystem::path passed_checks_folder(const std::filesystem::path& library);

}  // namespace netkiln
