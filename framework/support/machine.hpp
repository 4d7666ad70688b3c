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

/// The machine's memory, within the container's limit and `ulimit -d`.
double available_memory_bytes();

}  // namespace netkiln
