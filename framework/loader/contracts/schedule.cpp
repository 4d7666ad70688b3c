#include <algorithm>

#include "loader/contracts/contracts.hpp"

namespace netkiln {
namespace {

constexpr Index scheduled_steps = 2000;

/// The first rates of a run of `total_steps`, whose validation loss soon stops falling.
std::vector<float> scheduled_rates(const Choice<Schedule>& choice, Index total_steps, bool renew) {
  constexpr Index steps_per_epoch = 50;
  auto schedule = choice.make();
  Schedule::State state;
  std::vector<float> rates;
  for (Index step = 0; step < scheduled_steps; ++step) {
    rates.push_back(schedule->rate({step, total_steps, steps_per_epoch, 0.1}, state));
    if ((step + 1) % steps_per_epoch != 0) {
      continue;
    }
    if (schedule->watch()) {
      schedule->observe(std::max(0.5, 1 - 0.002 * step), false, state);
    }
    if (renew) {
      schedule = choice.make();
    }
  }
  return rates;
}

}  // namespace

ProbeReport try_contract(const Choice<Schedule>& schedule) {
  ProbeReport report{.checked = {std::to_string(scheduled_steps) + " steps"}};
  const std::vector<float> rates = scheduled_rates(schedule, scheduled_steps, false);
  expect_finite(report, rates, "a rate is not finite");
  const auto lowest = std::ranges::min_element(rates);
  if (*lowest < 0) {
    report.findings.push_back("the rate is negative at step " +
                              std::to_string(lowest - rates.begin()));
  }
  expect_same_bits(report, rates, scheduled_rates(schedule, scheduled_steps, true),
                   "it remembers something outside its State, so a resumed run would differ");
  if (report.findings.empty() && !schedule.make()->depends_on_length()) {
    expect_same_bits(report, rates, scheduled_rates(schedule, 3 * scheduled_steps, false),
                     "a longer run gets other rates, so depends_on_length must return true");
  }
  return report;
}

}  // namespace netkiln
