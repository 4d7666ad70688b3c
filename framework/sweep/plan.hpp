#pragma once

#include <string>
#include <vector>

#include "support/file_lock.hpp"
#include "sweep/request.hpp"
#include "sweep/rounds.hpp"

namespace netkiln {

/// A sweep whose folder is ready for its trials to be trained, here or on a cluster.
struct SweepPlan {
  SweepFolder folder;
  /// Keeps other `sweep` commands out of the folder.
  std::optional<FileLock> lock = {};
  SweepRecord record = {};
  /// The parameters that vary.
  std::vector<std::string> keys = {};
  SweepRound round = {};
  /// The most that one run needs beside its data.
  double memory_bytes = 0;

  /// After a round's tasks have ended. False if the sweep is over, or if that round is not done.
  bool next_round();
};

/// Checks every setting, and only then writes sweep.json and each trial's experiment. `out`
/// may be empty, for results/<name>/sweep. Throws InputError.
SweepPlan plan_sweep(const SweepRequest& request, const std::string& out,
                     const std::vector<std::string>& command);

}  // namespace netkiln
