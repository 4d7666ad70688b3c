#pragma once

#include <map>
#include <vector>

#include "train/split_feed.hpp"

namespace netkiln {

struct Measurement {
  Index rows = 0;
  /// As Network::higher_is_better lists them.
  Entries<double> values;
};

/// All of a training's state that is not a tensor.
struct Counters {
  Index step = 0;
  std::map<std::string, std::vector<double>> lists;

  /// A list that it lacks is empty.
  std::vector<double> list(const std::string& name) const;
};

/// Gathers the losses and the metrics over batches, so that their sizes do not matter.
class Meter {
 public:
  explicit Meter(const Network& network);

  /// Valid until the next call for that head.
  Predictions decode(Index head, ConstTensor outputs, const SplitFeed::BatchTargets& targets);
  /// One head's part of a batch, where `loss` is the sum of its losses.
  void add(Index head, double loss, const SplitFeed::BatchTargets& targets,
           const Predictions& predictions);
  /// A chunked head's metrics get its scores here, some positions at a time, and none from `add`.
  void add_scores(Index head, Index first_position, ConstTensor scores,
                  const SplitFeed::BatchTargets& targets);
  /// Every head's part of the batch that the plan has run.
  void add(const Plan& plan, const SplitFeed& feed);

  Index rows() const { return heads_[0].rows; }
  /// Returns the figures so far, and starts again.
  Measurement take();

  void save(Counters& counters) const;
  void restore(const Counters& counters);

 private:
  struct HeadTotals {
    Index rows = 0;
    double loss = 0;
    double weight = 0;
    std::vector<Metric::Tally> tallies;
  };

  const Network& network_;
  std::vector<HeadTotals> heads_;
  std::vector<Head::Decoded> rooms_;
};

}  // namespace netkiln
