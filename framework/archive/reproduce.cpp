#include "archive/reproduce.hpp"

#include "archive/layout.hpp"
#include "archive/restore.hpp"
#include "support/files.hpp"

namespace netkiln {

std::optional<Reproduction> reproduce_run(const Run& run, const ReproduceOptions& reproducing,
                                          const RunOptions& options) {
  const RunInfo& info = run.info();
  const bool ended = info.status == RunStatus::completed || info.status == RunStatus::diverged;
  if (!ended || !info.files.contains(run_file::metrics)) {
    throw InputError("the run '" + run.path().string() +
                         "' has no result to reproduce: its status is " + status_name(info.status),
                     "finish it with 'netkiln resume'");
  }
  if (info.status == RunStatus::completed) {
    run.verified(run_file::model);
  }
  // A damaged log should be reported before the training, not after it.
  run.records();
  require_free_folder(reproducing.out);
  const Experiment experiment = run_experiment(run, reproducing.loading);
  Setup setup = set_up(experiment, run_data(run, experiment, reproducing.data_folder));

  const TemporaryFolder scratch;
  const RunResult again =
      start_run(setup, reproducing.out.empty() ? scratch.path() : reproducing.out, options);
  if (again.info.status == RunStatus::interrupted) {
    return std::nullopt;
  }
  return judge_reproduction(run, Run(again.folder));
}

}  // namespace netkiln
