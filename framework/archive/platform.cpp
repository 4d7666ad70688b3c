#include "archive/platform.hpp"

#include <fmt/format.h>
#include <gnu/libc-version.h>
#include <link.h>
#include <zlib.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <map>
#include <span>

#include "kernels/cpu.hpp"
#include "kernels/onednn/library.hpp"

namespace netkiln {
namespace {

/// Builds with the same number give a portable run the same bytes. `./dev hashes` raises it.
constexpr int portable_version = 1;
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

std::string build_id_in(std::string_view notes) {
  const auto padded = [](std::size_t size) { return (size + 3) / 4 * 4; };
  std::string text;
  for (ElfW(Nhdr) note{}; notes.size() >= sizeof note;) {
    std::memcpy(&note, notes.data(), sizeof note);
    notes.remove_prefix(std::min(notes.size(), sizeof note + padded(note.n_namesz)));
    if (note.n_type == NT_GNU_BUILD_ID) {
      for (const unsigned char byte : notes.substr(0, note.n_descsz)) {
        text += fmt::format("{:02x}", byte);
      }
    }
    notes.remove_prefix(std::min(notes.size(), padded(note.n_descsz)));
  }
  return text;
}

/// The linker's hash of this library. Unlike a commit, it tells edited builds apart.
std::string build_id() {
  std::string id;
  const auto read_if_ours = [](dl_phdr_info* file, std::size_t /*size*/, void* found) {
    const std::span segments(file->dlpi_phdr, file->dlpi_phnum);
    const auto holds_this_code = [file](const auto& segment) {
      const auto code = reinterpret_cast<std::uintptr_t>(&build_id_in);
      return code - (file->dlpi_addr + segment.p_vaddr) < segment.p_memsz;
    };
    if (std::ranges::none_of(segments, holds_this_code)) {
      return 0;
    }
    for (const auto& segment : segments) {
      if (segment.p_type == PT_NOTE) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers.
        const auto* start = reinterpret_cast<const char*>(file->dlpi_addr + segment.p_vaddr);
        *static_cast<std::string*>(found) += build_id_in({start, segment.p_memsz});
      }
    }
    return 1;
  };
  dl_iterate_phdr(read_if_ours, &id);
  return id;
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
