#include "train/evaluation.hpp"

#include <algorithm>
#include <netkiln/vector_math.hpp>
#include <numeric>

#include "support/mapped_file.hpp"
#include "train/batching.hpp"

namespace netkiln {

double log_probability(std::span<const float> scores, Index label) {
  const float highest = largest_of(scores);
  const double sum =
      sum_over(std::ssize(scores), [=](Index i) { return vector_exp(scores[i] - highest); });
  return scores[label] - highest - portable::log(sum);
}

Evaluator::Way::Way(const Network& network, const Batching& wanted)
    : batching(wanted),
      rows(network.measured_together > 0 ? network.measured_together
                                         : evaluation_rows(network.model, wanted)) {}

Evaluator::Evaluator(const Network& network, NodeStatistics* statistics, Team* team)
    : network_(network),
      statistics_(statistics),
      team_(team),
      has_answers_(team == nullptr || team->leads()),
      whole_(network, {}),
      chunked_(network, measuring_batching(network)),
      feed_(network, std::max(whole_.rows, chunked_.rows)),
      meter_(network),
      rooms_(network.heads.size()) {
  if (chunked_.batching.chunked_output < 0) {
    plan_of(whole_);
  }
}

Plan& Evaluator::plan_of(Way& way) {
  if (!way.plan) {
    way.plan = std::make_unique<Plan>(network_.model, way.rows, network_.seed, std::nullopt,
                                      statistics_, team_, way.batching);
  }
  return *way.plan;
}

void Evaluator::run(const Split& split, bool with_targets, bool measures, const Visitor& visit) {
  const int chunked = measures ? chunked_.batching.chunked_output : -1;
  Way& way = chunked >= 0 ? chunked_ : whole_;
  Plan& plan = plan_of(way);
  if (chunked >= 0) {
    truth_logs_.resize(way.rows * network_.heads[chunked].positions());
    rooms_[chunked].classes.resize(truth_logs_.size());
  }
  const ScoreViewer see_scores = [&](Index first, ConstTensor scores) {
    const SplitFeed::BatchTargets& targets = feed_.targets(chunked);
    meter_.add_scores(chunked, first, scores, targets);
    for (Index i = 0; visit && i < scores.rows; ++i) {
      const std::span<const float> own = scores.row(i);
      rooms_[chunked].classes[first + i] =
          std::find(own.begin(), own.end() - 1, largest_of(own)) - own.begin();
      truth_logs_[first + i] = static_cast<float>(
          log_probability(scores.row(i), static_cast<Index>(targets.values[first + i])));
    }
  };
  std::vector<Index> chosen;
  std::vector<Predictions> heads(network_.heads.size());
  const Index batches = (split.rows() + way.rows - 1) / way.rows;
  for (Index batch = 0, first = 0; batch < batches; ++batch, first += std::ssize(chosen)) {
    // Where rows are mixed, a last batch of a few would have another loss, or none.
    const Index left = split.rows() - first;
    chosen.resize(network_.measured_together > 0 ? left / (batches - batch)
                                                 : std::min(way.rows, left));
    std::iota(chosen.begin(), chosen.end(), first);
    feed_.choose(split, chosen, with_targets, batch);
    plan.run({.rows = std::ssize(chosen),
              .feed = feed_,
              .is_scored = measures,
              .step = batch,
              .has_same_weights = first > 0 || holds_weights_,
              .see_scores = has_answers_ ? &see_scores : nullptr});
    if (!has_answers_) {
      continue;
    }
    for (Index head = 0; head < std::ssize(heads); ++head) {
      heads[head] =
          decide(network_.heads[head], meter_.decode(head, plan.output(head), feed_.targets(head)),
                 rooms_[head]);
      if (head == chunked) {
        heads[head].decided = {rooms_[head].classes.data(), heads[head].rows(), 1};
      }
      if (measures) {
        meter_.add(head, plan.score(head), feed_.targets(head), heads[head]);
      }
    }
    if (visit) {
      visit({first, std::ssize(chosen), heads, plan, feed_, truth_logs_});
    }
  }
  if (measures) {
    MappedFile::require_unchanged();
  }
}

Measurement Evaluator::measure(const Split& split, const Visitor& visit) {
  run(split, true, true, visit);
  return meter_.take();
}

void Evaluator::predict(const Split& split, const Visitor& visit, bool with_targets) {
  run(split, with_targets, false, visit);
}

}  // namespace netkiln
