#pragma once

#include <chrono>
#include <filesystem>
#include <string>

#include "runner/train_run.hpp"
#include "support/file_lock.hpp"
#include "train/training.hpp"

namespace netkiln {

/// A run's folder that this process has to itself, with a run.json that says `running`.
struct HeldRun {
  std::filesystem::path folder;
  FileLock lock;
  RunInfo info;
  /// When this process began to work on it.
  std::chrono::steady_clock::time_point since;
  /// Where a resumed training stands: its checkpoint, and metrics.jsonl up to there.
  std::filesystem::path checkpoint = {};
  std::string log = {};
};

/// Trains until the end, a signal or divergence. Any exception marks the run as failed.
RunResult train_held_run(HeldRun& run, Setup& setup, Training& training, const RunOptions& options);

}  // namespace netkiln
