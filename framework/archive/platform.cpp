#include "archive/platform.hpp"

#include <fmt/format.h>
#include <gnu/libc-version.h>
#include <zlib.h>

#include <algorithm>
#include <fstream>
#include <map>

#include "kernels/cpu.hpp"
#include "kernels/onednn/library.hpp"
#include "support/build_id.hpp"

namespace netkiln {
namespace {

/// Builds with the same number give a portable run the same bytes. `./dev hashes` raises it.
constexpr int portable_version = 3;
constexpr const char* portable_version_key = "portable_arithmetic";

/// The first processor's name. Arm has numbers in its place.
std::string cpu_model() {
  std::ifstream cpus("/proc/cpuinfo");
  std::string numbers;
  for (std::string line; std::getline(cpus, line) && !line.empty();) {
    std::string value = line.substr(std::min(line.size() - 2, line.find(':')) + 2);
    if (line.starts_with("model name")) {
      return numbers.empty() ? value : fmt::format("{} ({})", value, numbers);
    }
    if (line.starts_with("cpu family") || line.starts_with("model") ||
        line.starts_with("CPU implementer") || line.starts_with("CPU part")) {
      numbers += (numbers.empty() ? "" : "/") + value;
    }
  }
  return numbers;
}

}  // namespace

Entries<std::string> current_platform() {
  static const Entries<std::string> platform{
      {"version", NETKILN_VERSION},
      {"commit", source_commit()},
      {"build_type", NETKILN_BUILD_TYPE},
      {"build_id", build_id()},
      {"compiler", NETKILN_COMPILER},
      {"onednn", onednn::version()},
      {"tbb", NETKILN_TBB_VERSION},
      {"yaml_cpp", NETKILN_YAML_VERSION},
      {"nlohmann_json", NETKILN_JSON_VERSION},
      {"zlib", zlibVersion()},
      {"libc", gnu_get_libc_version()},
      {"cpu", cpu_model()},
      {"instruction_set", kernels::instruction_set()},
      {portable_version_key, std::to_string(portable_version)}};
  return platform;
}

bool have_same_portable_arithmetic(const Entries<std::string>& one,
                                   const Entries<std::string>& other) {
  const auto version = [](const Entries<std::string>& platform) {
    return std::map<std::string, std::string>(platform.begin(),
                                              platform.end())[portable_version_key];
  };
  return !version(one).empty() && version(one) == version(other);
}

std::vector<std::string> platform_changes(const Entries<std::string>& before,
                                          const Entries<std::string>& now) {
  const std::map<std::string, std::string> earlier(before.begin(), before.end());
  std::vector<std::string> changes;
  for (const auto& [name, value] : now) {
    const auto found = earlier.find(name);
    if (found != earlier.end() && found->second != value) {
      changes.push_back(fmt::format("{}: {}, now {}", name, found->second, value));
    }
  }
  return changes;
}

}  // namespace netkiln
