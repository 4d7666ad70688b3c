#include "sweep/progress.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/console.hpp"
#include "support/messages.hpp"
#include "sweep/halving.hpp"
#include "sweep/ranking.hpp"
#include "sweep/settings.hpp"

namespace netkiln {
namespace {

Index due_steps(const SweepPlan& plan) {
  Index steps = 0;
  for (const SweepTask& due : plan.round.due) {
    steps += due.steps();
  }
  return steps;
}

std::string task_outcome(const Member& member, std::optional<Index> rung,
                         const std::string& metric) {
  if (const auto value =
          rung && !member.finished() ? figure_at_rung(member, *rung, metric) : std::nullopt) {
    return fmt::format("{} {:.4g} at step {}", metric, *value, *rung);
  }
  if (!member.completed()) {
    // The hint of a divergence is to change a value that the sweep is trying on purpose.
    return member.status == "diverged"
               ? fmt::format("diverged after {} steps", member.run->info().steps)
               : member.status + (member.error.empty() ? "" : ": " + member.error);
  }
  const auto [split, name] = split_metric(metric);
  const std::optional<double> value = member.run->info().metric(split, name);
  return value ? fmt::format("{} {:.4g}", metric, *value) : member.status;
}

void announce_round(const SweepPlan& plan) {
  const std::size_t rungs = plan.record.trials.front().rungs.size();
  const std::size_t number = plan.round.number;
  if (number > rungs) {
    note("refit: the best run again, with the validation rows added");
  } else if (rungs > 0) {
    note(fmt::format(
        "round {} of {}: {} to {}", number + 1, rungs + 1,
        counted(std::ssize(plan.round.due), "run"),
        number == rungs ? "the end" : fmt::format("1/{} of the length", 1 << (rungs - number))));
  }
}

}  // namespace

SweepProgress::SweepProgress(const SweepPlan& plan)
    : plan_(&plan),
      bar_("sweep", due_steps(plan), "steps"),
      steps_(plan.round.due.size()),
      ended_(plan.round.due.size()) {
  announce_round(plan);
}

void SweepProgress::update(std::size_t position, Index step, bool ended) {
  if (ended_[position]) {
    return;
  }
  const SweepTask& due = plan_->round.due[position];
  step = ended ? due.steps() : std::clamp<Index>(step - due.from, 0, due.steps());
  bar_.advance(step - std::exchange(steps_[position], step));
  if (!ended) {
    return;
  }
  ended_[position] = true;
  const Member member = open_task(plan_->folder, plan_->record, due.trial);
  const std::string setting = setting_text(due.trial.parameters, plan_->keys);
  const std::string line = fmt::format("[{}/{}] {}{}{}: {}", ++ended_count_, ended_.size(), setting,
                                       setting.empty() ? "" : ", ", member.label(),
                                       task_outcome(member, due.until, plan_->record.metric));
  (member.status == "failed" ? print_above_bar : note)(printable(line));
}

void SweepProgress::set_running(Index count) {
  bar_.set_status(fmt::format("{}/{} runs, {} running", ended_count_, ended_.size(), count));
}

}  // namespace netkiln
