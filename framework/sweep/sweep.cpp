#include "sweep/sweep.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <netkiln/host.hpp>

#include "sweep/local.hpp"
#include "sweep/sweep_json.hpp"

namespace netkiln {
namespace {

int status_of_study(const Study& study, const Budget& budget) {
  constexpr int diverged_status = 3;
  const auto any_group = [&study](auto test) { return std::ranges::any_of(study.groups, test); };
  if (const Index open = study.unsettled(); open > 0) {
    warn(fmt::format("{}{} of the runs did not finish; the same command goes on with them",
                     budget.is_spent() ? "the budget is spent, and " : "", open));
    const bool failed =
        any_group([](auto& group) { return group.statuses().contains("failed"); }) ||
        (study.refit && study.refit->broke());
    return budget.is_spent() && !failed ? 0 : 1;
  }
  if (any_group([](const Group& group) { return group.completed() > 0 && !group.dropped(); })) {
    return study.refit && study.refit->broke() ? diverged_status : 0;
  }
  if (any_group(&Group::dropped)) {
    warn(
        "every setting that went on has diverged; without --halving, the command trains the "
        "others");
  }
  return diverged_status;
}

}  // namespace

SweepResult run_sweep(const SweepRequest& request, const SweepLaunch& launch,
                      const std::vector<std::string>& command) {
  const std::vector<std::string> sbatch_arguments = launch.cluster.for_sbatch();
  if (!launch.slurm && (launch.wait || !sbatch_arguments.empty())) {
    throw InputError("--wait, --partition, --time, --mem and --sbatch are for a cluster",
                     "add --slurm, or leave them out to train here");
  }
  const Budget budget(launch.budget);
  SweepPlan plan = plan_sweep(request, launch.out, command);
  const std::size_t due = plan.round.due.size();
  note(fmt::format("{}: {} of {} runs to train", plan.folder.path.string(), due,
                   plan.record.trials.size() + (plan.record.refit ? 1 : 0)));
  int interrupted = 0;
  if (due > 0 && !launch.slurm) {
    interrupted = train_locally(plan, launch.jobs, budget);
  } else if (due > 0 && !train_on_slurm(plan, sbatch_arguments, launch.jobs, launch.wait, budget)) {
    return {};
  }
  Study study = write_sweep(plan.folder);
  const int status = status_of_study(study, budget);
  return {std::move(study), interrupted != 0 ? interrupted : status};
}

}  // namespace netkiln
