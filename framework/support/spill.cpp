#include "support/spill.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <fstream>
#include <mutex>

#include "support/descriptor.hpp"
#include "support/files.hpp"
#include "support/machine.hpp"
#include "support/text.hpp"

namespace netkiln {
namespace {

/// A fixed table, since it is searched while memory is being freed.
struct Spilled {
  std::atomic<void*> start;
  std::size_t bytes;
};
std::array<Spilled, 4096> spilled_arrays;
std::atomic<std::size_t> spilled_slots = 0;
std::mutex spilling_mutex;
std::atomic<bool> can_spill = false;

double memory_for_data() {
  static const double bytes = available_memory_bytes();
  return bytes;
}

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

std::filesystem::path made_cache_folder() {
  std::error_code unwritable;
  std::filesystem::create_directories(cache_folder(), unwritable);
  return cache_folder();
}

/// Its blocks are taken at once, so that a full disk shows here and not as a later fault.
void* map_nameless_file(std::size_t bytes) {
  std::string name = made_cache_folder() / ".netkiln-spilled-XXXXXX";
  const Descriptor file(mkostemp(name.data(), O_CLOEXEC));
  if (!file || unlink(name.c_str()) != 0 ||
      (errno = posix_fallocate(file.number(), 0, static_cast<off_t>(bytes))) != 0) {
    return MAP_FAILED;
  }
  return mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.number(), 0);
}

}  // namespace

void allow_spilling() { can_spill = true; }

double room_for_data() {
  static const double disk = [] {
    std::error_code unknown;
    const auto space =
        can_spill ? std::filesystem::space(made_cache_folder(), unknown).available : 0;
    return unknown ? 0 : static_cast<double>(space);
  }();
  return memory_for_data() + disk;
}

void* spill(std::size_t bytes) {
  const double wanted = private_bytes() + static_cast<double>(bytes);
  if (!can_spill || wanted <= memory_for_data() / 2) {
    return nullptr;
  }
  const std::lock_guard lock(spilling_mutex);
  std::size_t slot = 0;
  while (slot < spilled_slots && spilled_arrays[slot].start != nullptr) {
    ++slot;
  }
  if (slot == spilled_arrays.size()) {
    return nullptr;
  }
  void* start = map_nameless_file(bytes);
  if (start == MAP_FAILED && wanted <= memory_for_data()) {
    return nullptr;
  }
  if (start == MAP_FAILED) {
    const std::string cause = failure_text("write in", cache_folder());
    throw NoRoom(fmt::format(
        "the memory of {} has no room for {} more, and netkiln {}\n"
        "  make room there, as with 'netkiln cache --clear', or set XDG_CACHE_HOME to a larger "
        "disk",
        format_bytes(memory_for_data()), format_bytes(static_cast<double>(bytes)), cause));
  }
  spilled_arrays[slot].bytes = bytes;
  spilled_arrays[slot].start = start;
  spilled_slots = std::max<std::size_t>(spilled_slots, slot + 1);
  return start;
}

bool release_spilled(void* start) noexcept {
  for (std::size_t slot = 0; slot < spilled_slots; ++slot) {
    if (Spilled& array = spilled_arrays[slot]; array.start == start) {
      const std::size_t bytes = array.bytes;
      array.start = nullptr;
      munmap(start, bytes);
      return true;
    }
  }
  return false;
}

}  // namespace netkiln
