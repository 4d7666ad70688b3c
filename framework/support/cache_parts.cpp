#include "support/cache_parts.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <netkiln/error.hpp>
#include <vector>

#include "support/files.hpp"
#include "support/machine.hpp"

namespace netkiln {
namespace {

struct StoredEntry {
  std::filesystem::file_time_type used;
  std::filesystem::path folder;
  double bytes = 0;
  bool is_held = false;
};

/// Other processes add and remove entries meanwhile, so what cannot be read does not count.
std::vector<StoredEntry> stored_entries(const std::filesystem::path& part) {
  namespace fs = std::filesystem;
  constexpr double folder_bytes = 4096;
  std::vector<StoredEntry> entries;
  std::error_code gone;
  for (fs::directory_iterator each(part, gone); each != fs::directory_iterator();
       each.increment(gone)) {
    if (!each->is_directory(gone)) {
      continue;
    }
    StoredEntry entry{each->last_write_time(gone), each->path(), folder_bytes};
    for (fs::recursive_directory_iterator file(entry.folder, gone);
         file != fs::recursive_directory_iterator(); file.increment(gone)) {
      if (const auto size = file->file_size(gone); !gone) {
        entry.bytes += static_cast<double>(size);
        entry.is_held = entry.is_held || FileLock::is_held(file->path());
      }
    }
    entries.push_back(entry);
  }
  std::ranges::sort(entries, {}, &StoredEntry::used);
  return entries;
}

/// A cache on a tmpfs keeps its memory after the run has ended.
double default_limit_gigabytes() {
  constexpr double on_disk = 20;
  try {
    std::error_code unreadable;
    std::filesystem::path folder = std::filesystem::absolute(cache_folder(), unreadable);
    while (folder.has_relative_path() && !std::filesystem::exists(folder, unreadable)) {
      folder = folder.parent_path();
    }
    return lies_in_memory(folder) ? std::min(on_disk, shared_memory_bytes() / 10 / 1e9) : on_disk;
  } catch (const InputError&) {
    return on_disk;
  }
}

double data_limit_gigabytes() {
  const char* given = std::getenv("NETKILN_CACHE_GB");
  if (given == nullptr || *given == '\0') {
    return default_limit_gigabytes();
  }
  char* end = nullptr;
  const double limit = std::strtod(given, &end);
  if (*end != '\0' || !(limit >= 0)) {
    throw InputError(std::string("NETKILN_CACHE_GB is '") + given + "', which is no size",
                     "give a number of gigabytes, such as 50, or 0 to read all data into memory");
  }
  return limit;
}

}  // namespace

CachePart CachePart::data() {
  return {"data", "converted", "large datasets, converted once", data_limit_gigabytes() * 1e9};
}

CachePart CachePart::plugins() { return {"plugins", "plugins", "compiled plugins", 1e9}; }

CachePart CachePart::downloads() {
  return {"downloads", "datasets", "MNIST and Fashion-MNIST", INFINITY};
}

bool CachePart::is_on() const {
  try {
    return limit_bytes > 0 && !cache_folder().empty();
  } catch (const InputError&) {
    return false;
  }
}

std::filesystem::path CachePart::folder() const { return cache_folder() / folder_name; }

std::filesystem::path CachePart::use(const std::string& entry) const {
  std::filesystem::path path = folder() / entry;
  std::error_code failure;
  std::filesystem::create_directories(cache_folder(), failure);
  // Others may not be meant to read the data.
  mkdir(folder().c_str(), S_IRWXU);
  if (mkdir(path.c_str(), S_IRWXU) != 0 && errno != EEXIST) {
    throw std::runtime_error(failure_text("make", path));
  }
  std::filesystem::last_write_time(path, std::filesystem::file_time_type::clock::now(), failure);
  return path;
}

CachePart::Usage CachePart::usage() const {
  Usage usage;
  for (const StoredEntry& entry : stored_entries(folder())) {
    ++usage.entries;
    usage.bytes += entry.bytes;
  }
  return usage;
}

void CachePart::shrink_to(double bytes) const {
  const std::vector<StoredEntry> entries = stored_entries(folder());
  double total = 0;
  for (const StoredEntry& entry : entries) {
    total += entry.bytes;
  }
  for (const StoredEntry& entry : entries) {
    if (std::error_code gone; total > bytes && !entry.is_held) {
      std::filesystem::remove_all(entry.folder, gone);
      total -= entry.bytes;
    }
  }
}

}  // namespace netkiln
