#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sweep/request.hpp"
#include "sweep/slurm.hpp"
#include "sweep/study.hpp"

namespace netkiln {

/// Where and how a sweep's trials are trained. None of it changes their results.
struct SweepLaunch {
  std::string out;
  std::optional<int> jobs;
  /// Such as "10m", or empty.
  std::string budget;
  bool slurm = false;
  bool wait = false;
  SlurmOptions cluster;
};

struct SweepResult {
  /// Empty if the trials were only submitted.
  std::optional<Study> study;
  /// 1 if a run failed or is missing but for the budget, 3 if there is no result because runs
  /// diverged, or that of an interruption.
  int exit_status = 0;
};

/// Trains, or submits, all that the folder lacks. Throws InputError.
SweepResult run_sweep(const SweepRequest& request, const SweepLaunch& launch,
                      const std::vector<std::string>& command);

}  // namespace netkiln
