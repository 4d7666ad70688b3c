#pragma once

#include "loader/plugin_files.hpp"

namespace netkiln {

/// Writes files below `folder`, and leaves alone those that are there with the same bytes.
/// Throws InputError, with nothing written, if anything else is in the way.
void write_new_files(const std::vector<PluginFile>& files, const std::filesystem::path& folder);

}  // namespace netkiln
