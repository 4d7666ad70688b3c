#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace netkiln {

/// Writes `<name>.cpp` and `<name>.yaml` from the template of a kind, and returns their paths.
/// Throws InputError, with nothing written, if either exists or the name will not do.
std::vector<std::filesystem::path> write_new_plugin(const std::string& name,
                                                    const std::string& kind,
                                                    const std::filesystem::path& folder);

}  // namespace netkiln
