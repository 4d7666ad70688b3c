#pragma once

#include <filesystem>
#include <string>

namespace netkiln {

// Both are found from the library, in an installation and in a build folder alike. They
// throw InputError if the library has been taken away from them.

/// The folder that holds `netkiln/plugin.hpp`.
std::filesystem::path sdk_folder();
/// The folder that holds `configs`, `experiments` and `plugins`.
std::filesystem::path share_folder();

/// The copy of a system's file, such as "libstdc++.so.6", that `./dev dist` has put beside the
/// library. Empty in any other build.
std::filesystem::path bundled_file(const std::string& name);

}  // namespace netkiln
