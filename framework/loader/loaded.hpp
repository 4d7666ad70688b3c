#pragma once

#include <filesystem>
#include <netkiln/registry.hpp>

namespace netkiln {

/// Adds a plugin's components, with `file` as their origin. A process reads each file only once, so
/// all runs of a sweep share one version. With `needs_trust`, bytes that this user has never run
/// are refused before a compiler sees them. Throws InputError, which names the plugin.
void load_plugin(Registry& registry, const std::filesystem::path& file, bool needs_trust,
                 const Place& named_at = {});

/// Where the library of a plugin that has been loaded lies in the cache.
const std::filesystem::path& loaded_library(const std::filesystem::path& file);

}  // namespace netkiln
