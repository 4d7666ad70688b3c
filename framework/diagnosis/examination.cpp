#include "diagnosis/examination.hpp"

#include <algorithm>

#include "judge/baseline.hpp"

namespace netkiln {
namespace {

/// No more than a small part of what the run has cost.
Index rows_to_examine(const Setup& setup, Index steps) {
  return std::clamp<Index>(steps * setup.batch_rows / 10, 512, 4096);
}

struct StandingStill : Schedule {
  double rate(const Progress& /*progress*/, const State& /*state*/) const override { return 0; }
};

}  // namespace

Examination::Examination(const Setup& trained, Index head_number, Index trained_steps)
    : setup(trained),
      head(head_number),
      steps(trained_steps),
      sample(setup.data.train(),
             sample_positions(setup.data.train().rows(), rows_to_examine(setup, steps))),
      is_needed(model.needed_for({head})) {
  NodeStatistics statistics(model);
  Baseline baseline(setup.network, setup.data.train(), sample);
  double targets = 0;
  loss =
      own_loss(Evaluator(setup.network, &statistics)
                   .measure(sample,
                            [&](const Answers& answers) {
                              baseline.add(answers);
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
  nodes = node_views(model, statistics);
  for (int node = 0; node < std::ssize(nodes); ++node) {
    dead_shares.push_back(statistics.dead_share(node));
  }
}

double Examination::own_loss(const Entries<double>& figures) const {
  const std::string name = headed_name(setup.network.heads[head].name(), "loss");
  return std::ranges::find(figures, name, &Entries<double>::value_type::first)->second;
}

double Examination::loss_in_training() const {
  constexpr Index most_steps = 4;
  Experiment experiment = without_logging(setup.experiment);
  experiment.training.early_stopping.reset();
  experiment.logging.every = {most_steps, Duration::Unit::steps};
  Setup copy = set_up(experiment, setup.data);
  for (std::size_t i = 0; i < model.parameters().size(); ++i) {
    std::ranges::copy(model.parameters()[i].values,
                      copy.network.model.parameters()[i].values.begin());
  }
  const StandingStill schedule;
  Training training(copy, {.schedule = &schedule});
  std::vector<Record> records;
  while (records.empty()) {
    records = training.advance();
  }
  return own_loss(records[0].values);
}

}  // namespace netkiln
