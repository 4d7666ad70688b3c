#pragma once

#include <filesystem>

namespace netkiln {

// Both are found from the library, in an installation and in a build folder alike. They
// throw InputError if the library has been taken away from them.

/// The folder that holds `netkiln/plugin.hpp`.
std::filesystem::path sdk_folder();
/// The folder that holds `configs`, `experiments` and `plugins`.
std::filesystem::path share_folder();

}  // namespace netkiln
