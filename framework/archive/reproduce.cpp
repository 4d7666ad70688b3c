#include "archive/reproduce.hpp"

#include <algorithm>

#include "archive/layout.hpp"
#include "archive/restore.hpp"
#include "support/files.hpp"

namespace netkiln {
namespace {

/// Data that was unpacked from an archive will be gone, so its path is not worth recording.
void point_to_recorded_paths(std::vector<DataFile>& files, const Provenance& provenance) {
  for (DataFile& file : files) {
    const auto recorded = std::ranges::find(provenance.data, file.sha256, &RecordedFile::sha256);
    if (recorded != provenance.data.end()) {
      file.path = recorded->path;
    }
  }
}

}  // namespace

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
  if (run.packed()) {
    point_to_recorded_paths(setup.data.files, info.provenance);
  }

  const TemporaryFolder scratch;
  const RunResult again =
      start_run(setup, reproducing.out.empty() ? scratch.path() : reproducing.out, options);
  if (again.info.status == RunStatus::interrupted) {
    return std::nullopt;
  }
  return judge_reproduction(run, Run(again.folder));
}

}  // namespace netkiln
