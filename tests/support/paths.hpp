#pragma once

#include <filesystem>
#include <string>

namespace netkiln::test {

std::filesystem::path source_folder();
std::filesystem::path build_folder();
std::filesystem::path program();

/// A file under NETKILN_DATA. If it is absent, the test ends here as skipped.
std::filesystem::path real_data(const std::string& name);

}  // namespace netkiln::test
