#include "diagnosis/examination.hpp"

#include <algorithm>

#include "judge/baseline.hpp"
#include "support/interrupts.hpp"

namespace netkiln {
namespace {

struct ShareOfRate : Schedule {
  double share = 0;

  double rate(const Progress& progress, const State& /*state*/) const override {
    return share * progress.learning_rate;
  }
};

}  // namespace

Examination::Examination(const Setup& trained, Index head_number, Index trained_steps,
                         Index saved_step, Index rows, Allowance& work)
    : setup(trained),
      allowance(work),
      head(head_number),
      steps(trained_steps),
      is_past_best(steps < setup.total_steps || 3 * saved_step < 2 * steps),
      sample(setup.data.train(), sample_positions(setup.data.train().rows(), rows)),
      is_needed(model.needed_for({head})) {
  NodeStatistics statistics(model);
  Baseline baseline(setup.network, setup.data.train(), sample);
  Baseline constant(setup.network, sample, sample);
  double targets = 0;
  loss =
      own_loss(Evaluator(setup.network, &statistics)
                   .measure(sample,
                            [&](const Answers& answers) {
                              baseline.add(answers);
                              constant.add(answers);
                              for (const float target : answers.feed.targets(head).values.all()) {
                                targets += std::isnan(target) ? 0 : 1;
                                negative_targets += target < 0 ? 1 : 0;
                                targets_above_one += target > 1 ? 1 : 0;
                                targets_beyond_one += std::abs(target) > 1 ? 1 : 0;
                              }
                            })
                   .values);
  for (double* share : {&negative_targets, &targets_above_one, &targets_beyond_one}) {
    *share /= std::max(targets, 1.0);
  }
  beats_baseline = baseline.has_learned(head, false);
  baseline_loss = own_loss(baseline.take().values);
  beats_constant = constant.has_learned(head, false);
  constant_loss = own_loss(constant.take().values);
  nodes = node_views(model, statistics);
  for (int node = 0; node < std::ssize(nodes); ++node) {
    dead_shares.push_back(statistics.dead_share(node));
  }
}

double Examination::own_loss(const Entries<double>& figures) const {
  const std::string name = headed_name(setup.network.heads[head].name(), "loss");
  return std::ranges::find(figures, name, &Entries<double>::value_type::first)->second;
}

double Examination::trial_loss(double rate_share, Index length, Index measured,
                               bool from_start) const {
  if (!allowance.spend_on_training(length)) {
    return INFINITY;
  }
  Experiment experiment = without_logging(setup.experiment);
  experiment.training.early_stopping.reset();
  Setup copy = set_up(experiment, setup.data);
  for (std::size_t i = 0; i < model.parameters().size() && !from_start; ++i) {
    if (!model.is_borrowed(model.parameters()[i])) {
      std::ranges::copy(model.parameters()[i].values,
                        copy.network.model.parameters()[i].values.begin());
    }
  }
  ShareOfRate schedule;
  schedule.share = rate_share;
  Training training(copy, {.schedule = &schedule});
  Meter meter(copy.network);
  try {
    while (training.step() < length && caught_interrupt() == 0) {
      training.advance();
      if (training.step() + measured > length) {
        meter.add(training.stepper().plan(), training.stepper().feed());
      }
    }
  } catch (const Divergence&) {
    return INFINITY;
  }
  return meter.rows() > 0 ? own_loss(meter.take().values) : INFINITY;
}

double Examination::loss_in_training() const { return trial_loss(0, 4, 4, false); }

bool Examination::learns_at(double share) const {
  const Index length = std::min<Index>(steps, 200);
  return trial_loss(share, length, length / 3 + 1, true) <
         constant_loss - 0.03 * std::abs(constant_loss);
}

}  // namespace netkiln
