#pragma once

#include <filesystem>

#include "loader/plugin_files.hpp"

namespace netkiln {

/// Whether the path is, or lies below, a run's folder, by its name or through links.
bool lies_in_run(const std::filesystem::path& path);

/// Whether this user has already run these very bytes.
bool is_trusted(const PluginFiles& plugin);
void remember_trust(const PluginFiles& plugin);

}  // namespace netkiln
