#pragma once

#include <filesystem>
#include <optional>

#include "archive/comparison.hpp"
#include "runner/train_run.hpp"

namespace netkiln {

struct ReproduceOptions {
  /// Where to keep the second run. If empty, it is removed after the comparison.
  std::filesystem::path out = {};
  std::filesystem::path data_folder = {};
  LoadOptions loading = {};
};

/// Trains again from the run alone, and compares. Empty if a signal interrupts it. An unfinished
/// run needs `options.pause_at` at its step.
std::optional<Reproduction> reproduce_run(const Run& run, const ReproduceOptions& reproducing,
                                          const RunOptions& options);

}  // namespace netkiln
