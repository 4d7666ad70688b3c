#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "archive/run_info.hpp"
#include "loader/open_experiment.hpp"
#include "support/interrupts.hpp"
#include "train/setup.hpp"

namespace netkiln {

class Team;

/// Hears of a run's progress, on the thread that trains.
struct RunObserver {
  virtual ~RunObserver() = default;

  /// `step` is where training starts from: 0 unless it is resumed.
  virtual void started(const Setup& /*setup*/, const std::filesystem::path& /*folder*/,
                       Index /*step*/) {}
  /// After every step, so it must be cheap.
  virtual void stepped(Index /*step*/) {}
  virtual void logged(const Record& /*record*/) {}
};

struct RunOptions {
  /// For the provenance: the program's arguments, and the file whose git commit is recorded.
  std::vector<std::string> command = {};
  std::filesystem::path experiment_file = {};
  /// Time that was spent on loading before the call, for `timing.total_seconds`.
  double seconds_before = 0;
  bool profile = false;
  /// Call `catch_interrupts` once loading is over.
  bool interruptible = false;
  RunObserver* observer = nullptr;
  /// Once it has trained this many steps, it is saved as if interrupted, but its exit status is 0.
  std::optional<Index> pause_at = {};
  /// Data files that will not last, such as those made from memory. A new run keeps a copy.
  std::vector<std::filesystem::path> passing_data = {};
  /// The processes that this one leads, if there are any.
  Team* team = nullptr;
};

struct RunResult {
  std::filesystem::path folder;
  /// Its status is `completed`, `interrupted` or `diverged`.
  RunInfo info;
  /// 0, 3 after diverging, or 128 plus the signal.
  int exit_status = 0;
  std::string profile = {};
};

/// Throws InputError unless the path is empty, or names nothing, an empty folder, or what a
/// killed start left.
void require_free_folder(const std::filesystem::path& folder);

/// Trains in `folder`, which must be new or empty; if the path is empty, in results/<name>/<id>/.
/// Throws InputError before it makes the folder. A later exception marks the run as failed.
RunResult start_run(Setup& setup, const std::filesystem::path& folder, const RunOptions& options);

struct ResumeOptions {
  /// `KEY=VALUE` for the length or `logging.checkpoint_every`.
  std::vector<std::string> overrides = {};
  std::filesystem::path data_folder = {};
  LoadOptions loading = {};
  /// The run's data, if the caller has loaded it already.
  const PreparedData* data = nullptr;
};

/// What `resume_run` would train, for the processes that follow it. It changes nothing.
Setup resumed_setup(const std::filesystem::path& folder, const ResumeOptions& resuming);

/// Goes on from the last good checkpoint. A completed run that is not lengthened returns at once.
/// Throws InputError, also when another process has the run.
RunResult resume_run(const std::filesystem::path& folder, const ResumeOptions& resuming,
                     const RunOptions& options);

}  // namespace netkiln
