#pragma once

#include "runner/head_gatherer.hpp"

namespace netkiln {

/// A head's confusions or predictions, and its worst rows.
class RowGatherer : public HeadGatherer {
 public:
  /// The head must have a target.
  RowGatherer(const Network& network, Index head, const Split& split);

  void add(const Answers& answers) override;
  HeadFigures take() override;

 private:
  /// `own` has the positions of one row. Larger is worse, 0 is right, and NaN has no target.
  double badness(const Predictions& own) const;
  std::vector<float> probabilities(const Predictions& own) const;
  RowFigure describe(Index row, const Predictions& own) const;
  void add_values(const Predictions& own);

  const Head& head_;
  Index number_;
  const Split& split_;
  HeadFigures figures_;
  ConfusionCounts counts_;
  std::vector<Index> sample_;
  std::multimap<double, RowFigure, std::greater<>> worst_;
};

}  // namespace netkiln
