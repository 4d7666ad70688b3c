#pragma once

#include <optional>
#include <string>

#include "runner/train_run.hpp"
#include "sweep/inputs.hpp"
#include "sweep/sweep_folder.hpp"

namespace netkiln {

/// 128 plus the signal that was caught, or 0.
int interrupt_status();

/// Trains a sweep's trials one after another, and keeps their data between them.
class TrialTrainer {
 public:
  explicit TrialTrainer(SweepFolder folder);

  const SweepRecord& record() const { return record_; }

  /// Trains a trial or the refit to its end, or to a rung, where its figures are written down. So
  /// is a failure, for the table. Waits while another process has it. Returns the exit status.
  int train(const std::string& name, std::optional<Index> rung, RunObserver& observer);

 private:
  int train_to_end(const std::string& name, const RunOptions& options);
  int train_to_rung(const std::string& name, Index rung, RunOptions options);
  /// `run` need not be the trial's own folder.
  RunResult start_or_resume(const std::string& name, const std::filesystem::path& run,
                            RunOptions options);

  SweepFolder folder_;
  SweepRecord record_;
  TrialInputs inputs_;
};

}  // namespace netkiln
