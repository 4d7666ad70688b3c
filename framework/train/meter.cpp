#include "train/meter.hpp"

#include "train/quantiles.hpp"

namespace netkiln {

std::vector<double> Counters::list(const std::string& name) const {
  const auto found = lists.find(name);
  return found == lists.end() ? std::vector<double>{} : found->second;
}

Meter::Meter(const Network& network) : network_(network), rooms_(network.heads.size()) {
  for (const Head& head : network.heads) {
    heads_.push_back({.tallies = std::vector<Metric::Tally>(head.metrics.size())});
  }
}

Predictions Meter::decode(Index head, ConstTensor outputs, const SplitFeed::BatchTargets& targets) {
  const Head& own = network_.heads[head];
  Predictions decoded = with_scales_and_quantiles(
      own, own.decode(outputs, targets.values, rooms_[head]), targets.scales, rooms_[head]);
  decoded.positions = own.positions();
  if (own.weighs_metrics) {
    decoded.weights = targets.row_weights;
  }
  return decoded;
}

void Meter::add(Index head, double loss, const SplitFeed::BatchTargets& targets,
                const Predictions& predictions) {
  HeadTotals& totals = heads_[head];
  totals.rows += targets.values.rows;
  totals.loss += loss;
  totals.weight += targets.weight;
  for (std::size_t i = 0; i < totals.tallies.size() && !predictions.outputs.empty(); ++i) {
    for_real_rows(predictions.targets, targets.has_gaps, [&](Index first, Index count) {
      network_.heads[head].metrics[i].metric->add(predictions.slice(first, count),
                                                  totals.tallies[i]);
    });
  }
}

void Meter::add_scores(Index head, Index first_position, ConstTensor scores,
                       const SplitFeed::BatchTargets& targets) {
  const Head& own = network_.heads[head];
  const Predictions predictions{
      .outputs = scores,
      .targets = {&targets.values[first_position], scores.rows, 1},
      .positions = own.positions(),
      .offset = first_position,
      .weights = own.weighs_metrics ? targets.row_weights : std::span<const float>()};
  for (std::size_t i = 0; i < own.metrics.size(); ++i) {
    own.metrics[i].metric->add(predictions, heads_[head].tallies[i]);
  }
}

void Meter::add(const Plan& plan, const SplitFeed& feed) {
  for (Index head = 0; head < std::ssize(heads_); ++head) {
    const SplitFeed::BatchTargets& targets = feed.targets(head);
    add(head, plan.score(head), targets,
        heads_[head].tallies.empty() ? Predictions() : decode(head, plan.output(head), targets));
  }
}

Measurement Meter::take() {
  Measurement measurement{rows(), {{"loss", 0}}};
  for (std::size_t number = 0; number < heads_.size(); ++number) {
    const Head& head = network_.heads[number];
    const HeadTotals totals =
        std::exchange(heads_[number], {.tallies = std::vector<Metric::Tally>(head.metrics.size())});
    const double loss = totals.weight > 0 ? totals.loss / totals.weight : NAN;
    measurement.values[0].second += totals.weight > 0 ? head.weight * loss : 0;
    if (!head.name().empty()) {
      measurement.values.emplace_back(headed_name(head.name(), "loss"), loss);
    }
    for (std::size_t i = 0; i < head.metrics.size(); ++i) {
      measurement.values.emplace_back(
          head.metrics[i].name,
          totals.weight > 0 ? head.metrics[i].metric->result(totals.tallies[i]) : NAN);
    }
  }
  return measurement;
}

void Meter::save(Counters& counters) const {
  for (std::size_t number = 0; number < heads_.size(); ++number) {
    const Head& head = network_.heads[number];
    const HeadTotals& totals = heads_[number];
    counters.lists[headed_name(head.name(), "loss")] = {static_cast<double>(totals.rows),
                                                        totals.loss, totals.weight};
    for (std::size_t i = 0; i < head.metrics.size(); ++i) {
      counters.lists["metric/" + head.metrics[i].name] = totals.tallies[i];
    }
  }
}

void Meter::restore(const Counters& counters) {
  for (std::size_t number = 0; number < heads_.size(); ++number) {
    const Head& head = network_.heads[number];
    const std::vector<double> loss = counters.list(headed_name(head.name(), "loss"));
    heads_[number] = {static_cast<Index>(loss.at(0)), loss.at(1), loss.at(2), {}};
    for (const NamedMetric& metric : head.metrics) {
      heads_[number].tallies.push_back(counters.list("metric/" + metric.name));
    }
  }
}

}  // namespace netkiln
