#include "train/stepper.hpp"

#include <algorithm>

#include "formula/language/progress.hpp"
#include "train/batching.hpp"
#include "train/frozen_body.hpp"

namespace netkiln {

Stepper::Stepper(const Setup& setup, NodeStatistics* statistics, Team* team)
    : setup_(setup),
      plan_(setup.network.model, setup.batch_rows, setup.experiment.seed, optimizers_.rule(),
            statistics, team, training_batching(setup)),
      progress_(setup.network.model.find_tensor(formula::progress_name)) {
  for (const InputSource& source : setup.network.sources) {
    if (source.body) {
      source.body->compute();
    }
  }
}

void Stepper::step(Index step, std::span<double> rates, bool measures_gradients) {
  const std::span<const Index> rows = order_.at(step);
  const double progress =
      std::min(static_cast<double>(step + 1) / static_cast<double>(setup_.schedule_steps), 1.0);
  std::ranges::fill(progress_, static_cast<float>(progress));
  feed_.set_progress(progress);
  feed_.choose(setup_.data.train(), rows, true, step);
  if (profiled_) {
    // The first step also generates kernels, so it counts only until there is a second.
    if (profiled_->steps == 1 && !profiled_->is_warm) {
      plan_.start_profile();
      profiled_ = Profiled{.is_warm = true};
    }
    ++profiled_->steps;
    profiled_->rows += std::ssize(rows);
  }
  plan_.run({std::ssize(rows), feed_, true, step, rates, measures_gradients, false, &see_scores_});
}

Measurement Stepper::measure(const Split& split, const Evaluator::Visitor& visit) {
  return (evaluator_ ? *evaluator_ : evaluator_.emplace(setup_.network)).measure(split, visit);
}

void Stepper::show_scores_to(Meter& meter) {
  see_scores_ = [this, &meter, head = plan_.chunked_output()](Index first, ConstTensor scores) {
    meter.add_scores(head, first, scores, feed_.targets(head));
  };
}

void Stepper::start_profile() {
  plan_.start_profile();
  profiled_ = Profiled{};
}

std::string Stepper::profile() const {
  const Profiled counted = profiled_.value_or(Profiled{});
  return plan_.profile().report(counted.steps, counted.rows);
}

}  // namespace netkiln
