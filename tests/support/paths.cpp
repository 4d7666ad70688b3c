#include "support/paths.hpp"

#include <cstdlib>
#include <iostream>

namespace netkiln::test {

std::filesystem::path source_folder() { return SOURCE_FOLDER; }
std::filesystem::path build_folder() { return BUILD_FOLDER; }
std::filesystem::path program() { return build_folder() / "bin/netkiln"; }

std::optional<std::filesystem::path> real_data(const std::string& name) {
  const char* folder = std::getenv("NETKILN_DATA");
  if (folder != nullptr && std::filesystem::exists(std::filesystem::path(folder) / name)) {
    return std::filesystem::absolute(folder) / name;
  }
  std::cout << "skipped: a test that needs " << name << " under NETKILN_DATA\n";
  return std::nullopt;
}

}  // namespace netkiln::test
