#pragma once

#include "archive/figures.hpp"
#include "data/prepared_data.hpp"
#include "train/evaluation.hpp"

namespace netkiln {

/// Keeps what a report shows of one head, while a split is measured. It keeps no input, and so
/// nothing of a target that is an input or a picture.
class FigureGatherer {
 public:
  /// The head must have a target.
  FigureGatherer(const Network& network, Index head, const Split& split);

  void add(const Answers& answers);
  HeadFigures take() &&;

 private:
  /// `own` has the positions of one row. Larger is worse, 0 is right, and NaN has no target.
  double badness(const Predictions& own) const;
  RowFigure describe(Index row, const Predictions& own, double badness) const;
  void add_values(const Predictions& own);
  /// With the digits that training has left it.
  double rounded(double value, Index column) const;

  const Head& head_;
  Index number_;
  const Split& split_;
  HeadFigures figures_;
  ConfusionCounts counts_;
  std::vector<Index> sample_;
  std::multimap<double, RowFigure, std::greater<>> worst_;
};

/// One for each head that has a target, on the data's last split.
class FigureGatherers {
 public:
  FigureGatherers(const Network& network, const PreparedData& data);

  void add(const Answers& answers);
  /// Fills in all but the layers.
  void finish(Figures& figures);

 private:
  const PreparedData& data_;
  std::vector<FigureGatherer> heads_;
};

}  // namespace netkiln
