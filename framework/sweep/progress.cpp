#include "sweep/progress.hpp"

#include <fmt/format.h>

#include "support/console.hpp"
#include "sweep/ranking.hpp"
#include "sweep/settings.hpp"

namespace netkiln {
namespace {

Index due_steps(const SweepPlan& plan) {
  Index steps = 0;
  for (const Trial& due : plan.due) {
    steps += due.steps;
  }
  return steps;
}

std::string trial_outcome(const Member& member, const std::string& metric) {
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

}  // namespace

SweepProgress::SweepProgress(const SweepPlan& plan)
    : plan_(&plan),
      bar_("sweep", due_steps(plan), "steps"),
      steps_(plan.due.size()),
      ended_(plan.due.size()) {}

void SweepProgress::update(std::size_t position, Index step, bool ended) {
  if (ended_[position]) {
    return;
  }
  const Trial& due = plan_->due[position];
  step = ended ? due.steps : step;
  bar_.advance(step - std::exchange(steps_[position], step));
  if (!ended) {
    return;
  }
  ended_[position] = true;
  const Member member = open_trial(plan_->folder, due);
  const std::string setting = setting_text(due.parameters, plan_->keys);
  const std::string line = fmt::format("[{}/{}] {}{}{}: {}", ++ended_count_, ended_.size(), setting,
                                       setting.empty() ? "" : ", ", member.label(),
                                       trial_outcome(member, plan_->record.metric));
  (member.status == "failed" ? print_above_bar : note)(line);
}

void SweepProgress::set_running(Index count) {
  bar_.set_status(fmt::format("{}/{} runs, {} running", ended_count_, ended_.size(), count));
}

}  // namespace netkiln
