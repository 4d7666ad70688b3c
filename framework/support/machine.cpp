#include "support/machine.hpp"

#include <linux/magic.h>
#include <sys/resource.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <string>

namespace netkiln {
namespace {

/// A file's first or second number. "max" and -1 both mean that there is no limit.
std::optional<double> limit_in(const std::filesystem::path& file, int position = 1) {
  std::ifstream stream(file);
  double number = 0;
  for (int i = 0; i < position; ++i) {
    stream >> number;
  }
  return stream && number > 0 ? std::optional(number) : std::nullopt;
}

void tighten(std::optional<double>& limit, std::optional<double> amount,
             std::optional<double> per = 1) {
  if (amount && per) {
    limit = std::min(limit.value_or(*amount / *per), *amount / *per);
  }
}

void read_group(const std::filesystem::path& group, ContainerLimits& limits) {
  tighten(limits.cores, limit_in(group / "cpu.max"), limit_in(group / "cpu.max", 2));
  tighten(limits.cores, limit_in(group / "cpu.cfs_quota_us"),
          limit_in(group / "cpu.cfs_period_us"));
  tighten(limits.memory_bytes, limit_in(group / "memory.max"));
  tighten(limits.memory_bytes, limit_in(group / "memory.high"));
  tighten(limits.memory_bytes, limit_in(group / "memory.limit_in_bytes"));
}

}  // namespace

ContainerLimits container_limits(const std::filesystem::path& root) {
  ContainerLimits limits;
  std::ifstream groups(root / "proc/self/cgroup");
  // Each line is "number:controllers:path". Version 2 has no controllers.
  for (std::string number, controllers, path; std::getline(groups, number, ':') &&
                                              std::getline(groups, controllers, ':') &&
                                              std::getline(groups, path);) {
    std::filesystem::path group = root / "sys/fs/cgroup" / controllers;
    read_group(group, limits);
    for (const auto& part : std::filesystem::path(path).relative_path()) {
      read_group(group /= part, limits);
    }
  }
  return limits;
}

int available_threads(int cores, const ContainerLimits& limits) {
  return std::min(cores, static_cast<int>(std::ceil(limits.cores.value_or(cores))));
}

double shared_memory_bytes() {
  const double physical =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  return std::min(physical, container_limits().memory_bytes.value_or(physical));
}

double available_memory_bytes() {
  rlimit data{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_DATA, &data);
  return std::min(shared_memory_bytes(), static_cast<double>(data.rlim_cur));
}

bool lies_in_memory(const std::filesystem::path& folder) {
  struct statfs system {};
  return statfs(folder.c_str(), &system) == 0 &&
         (system.f_type == TMPFS_MAGIC || system.f_type == RAMFS_MAGIC);
}

}  // namespace netkiln
