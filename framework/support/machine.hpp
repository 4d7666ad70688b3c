#pragma once

#include <filesystem>
#include <optional>

namespace netkiln {

/// The tightest limits on this process's control group and those above it.
struct ContainerLimits {
  std::optional<double> cores;
  std::optional<double> memory_bytes;
};

/// `root` is where /proc and /sys are.
ContainerLimits container_limits(const std::filesystem::path& root = "/");

int available_threads(int cores, const ContainerLimits& limits);

/// The machine's memory, within the container's limit.
double shared_memory_bytes();
/// The same within `ulimit -d`.
double available_memory_bytes();

/// Whether a folder is on a tmpfs or the like, so that its files take memory and no disk.
bool lies_in_memory(const std::filesystem::path& folder);

}  // namespace netkiln
