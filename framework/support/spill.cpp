#include "support/spill.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <netkiln/error.hpp>
#include <netkiln/long_array.hpp>

#include "support/descriptor.hpp"
#include "support/files.hpp"
#include "support/huge_pages.hpp"
#include "support/machine.hpp"
#include "support/text.hpp"

namespace netkiln {
namespace {

/// All that this process has asked for and may write to, which is what `ulimit -d` counts.
double private_bytes() {
  constexpr int position = 6;
  std::ifstream sizes("/proc/self/statm");
  double pages = 0;
  for (int i = 0; i < position; ++i) {
    sizes >> pages;
  }
  return pages * static_cast<double>(sysconf(_SC_PAGESIZE));
}

/// The free room in the cache's folder, which this makes.
double room_to_spill() {
  std::error_code unknown;
  std::filesystem::path folder;
  try {
    folder = cache_folder();
  } catch (const InputError&) {
    return 0;  // The user has no home.
  }
  std::filesystem::create_directories(folder, unknown);
  const auto free = static_cast<double>(std::filesystem::space(folder, unknown).available);
  if (unknown) {
    return 0;
  }
  // Files on a tmpfs take the same memory, and escape only `ulimit -d`.
  return lies_in_memory(folder) ? std::min(free, shared_memory_bytes() - available_memory_bytes())
                                : free;
}

/// Its blocks are taken at once, so that a full disk shows here and not as a later fault.
void* map_nameless_file(std::size_t bytes) {
  if (static_cast<double>(bytes) > room_to_spill()) {
    return MAP_FAILED;
  }
  std::string name = cache_folder() / ".netkiln-spilled-XXXXXX";
  const Descriptor file(mkostemp(name.data(), O_CLOEXEC));
  if (!file || unlink(name.c_str()) != 0 ||
      posix_fallocate(file.number(), 0, static_cast<off_t>(bytes)) != 0) {
    return MAP_FAILED;
  }
  return mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.number(), 0);
}

}  // namespace

double room_for_data() {
  static const double bytes = available_memory_bytes() + room_to_spill();
  return bytes;
}

void* allocate_long(std::size_t bytes) {
  if (bytes < least_spilled_bytes) {
    return ::operator new(bytes);
  }
  const double memory = available_memory_bytes();
  const double wanted = private_bytes() + static_cast<double>(bytes);
  void* start = wanted > memory / 2 ? map_nameless_file(bytes) : MAP_FAILED;
  if (start == MAP_FAILED && wanted <= memory) {
    start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start != MAP_FAILED) {
      prefer_huge_pages(start, bytes);
    }
  }
  if (start == MAP_FAILED) {
    const std::filesystem::path folder = cache_folder();
    throw std::runtime_error(fmt::format(
        "the memory of {} has no room for {} more, and netkiln cannot write them in '{}'{}\n"
        "  make room there, as with 'netkiln cache --clear', or set XDG_CACHE_HOME to a larger "
        "disk",
        format_bytes(memory), format_bytes(static_cast<double>(bytes)), folder.string(),
        lies_in_memory(folder) ? ", which lies in that memory" : ""));
  }
  return start;
}

void free_long(void* start, std::size_t bytes) noexcept {
  if (bytes < least_spilled_bytes) {
    ::operator delete(start);
  } else {
    munmap(start, bytes);
  }
}

}  // namespace netkiln
