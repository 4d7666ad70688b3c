#include "support/paths.hpp"

#include <cstdlib>

#include "support/skip.hpp"

namespace netkiln::test {

std::filesystem::path source_folder() { return SOURCE_FOLDER; }
std::filesystem::path build_folder() { return BUILD_FOLDER; }
std::filesystem::path program() { return build_folder() / "bin/netkiln"; }

std::filesystem::path real_data(const std::string& name) {
  const char* folder = std::getenv("NETKILN_DATA");
  if (folder == nullptr || !std::filesystem::exists(std::filesystem::path(folder) / name)) {
    skip("there is no " + name + " under NETKILN_DATA");
  }
  return std::filesystem::absolute(folder) / name;
}

}  // namespace netkiln::test
