#pragma once

#include <filesystem>
#include <netkiln/registry.hpp>
#include <string>

namespace netkiln {

using AddComponents = void (*)(Registry&);

/// What a library must have been built for: the SDK's hash and the standard library.
std::string plugin_abi();

/// Loads a plugin's library for good. Throws InputError, before any of the library's code has run,
/// if it is no plugin or is one for another ABI.
AddComponents open_library(const std::filesystem::path& library);

}  // namespace netkiln
