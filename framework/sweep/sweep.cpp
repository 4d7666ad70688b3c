#include "sweep/sweep.hpp"

#include <fmt/format.h>

#include <netkiln/host.hpp>

#include "sweep/local.hpp"
#include "sweep/sweep_json.hpp"

namespace netkiln {
namespace {

int status_of_study(const Study& study) {
  constexpr int diverged_status = 3;
  Index unfinished = 0;
  Index completed = 0;
  for (const Group& group : study.groups) {
    for (const Member& member : group.members) {
      unfinished += member.finished() ? 0 : 1;
      completed += member.completed() ? 1 : 0;
    }
  }
  if (unfinished > 0) {
    warn(fmt::format("{} of the runs did not finish; the same command goes on with them",
                     unfinished));
    return 1;
  }
  return completed == 0 ? diverged_status : 0;
}

}  // namespace

SweepResult run_sweep(const SweepRequest& request, const SweepLaunch& launch,
                      const std::vector<std::string>& command) {
  const std::vector<std::string> sbatch_arguments = launch.cluster.for_sbatch();
  if (!launch.slurm && (launch.wait || !sbatch_arguments.empty())) {
    throw InputError("--wait, --partition, --time, --mem and --sbatch are for a cluster",
                     "add --slurm, or leave them out to train here");
  }
  SweepPlan plan = plan_sweep(request, launch.out, command);
  note(fmt::format("{}: {} of {} runs to train", plan.folder.path.string(), plan.due.size(),
                   plan.record.trials.size()));
  int interrupted = 0;
  if (!plan.due.empty() && !launch.slurm) {
    interrupted = train_locally(plan, launch.jobs);
  } else if (!plan.due.empty() &&
             !train_on_slurm(plan, sbatch_arguments, launch.jobs, launch.wait)) {
    return {};
  }
  Study study = write_sweep(plan.folder);
  const int status = status_of_study(study);
  return {std::move(study), interrupted != 0 ? interrupted : status};
}

}  // namespace netkiln
