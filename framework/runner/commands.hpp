#pragma once

#include <chrono>

#include "runner/train_run.hpp"
#include "train/summary.hpp"

// `check` and `run` as the program and the Python package both do them. All throw InputError.

namespace netkiln {

struct CheckReport {
  /// What `netkiln check` prints.
  std::string text;
  std::vector<LayerSummary> layers;
  Index parameters = 0;
};

/// Finds all that `run` could before its first step, and tells the warnings.
CheckReport check_report(const Experiment& experiment);

/// Refuses a `folder` that is taken before it loads the data.
Setup set_up_run(const Experiment& experiment, const std::filesystem::path& folder);

void tell_warnings(const Setup& setup);

/// Says in notes and warnings how a run begins. Its clock starts as it is made.
class RunAnnouncer : public RunObserver {
 public:
  /// Options that record this command and report here.
  RunOptions options_for(std::vector<std::string> command, Team* team = nullptr);
  void started(const Setup& setup, const std::filesystem::path& folder, Index step) override;
  /// Those of a completed run. Without `repeats`, only those that came up since its start.
  void tell_final_warnings(const RunInfo& info, bool repeats) const;

 protected:
  double seconds() const;

  std::chrono::steady_clock::time_point begun_ = std::chrono::steady_clock::now();

 private:
  std::vector<Diagnostic> warned_;
  int processes_ = 1;
};

}  // namespace netkiln
