#pragma once

#include <array>

#include "runner/head_gatherer.hpp"

namespace netkiln {

/// The last forecasts of a few series beside what came, and the error at each step ahead.
class ForecastGatherer : public HeadGatherer {
 public:
  /// The split's rows are windows of series.
  ForecastGatherer(const Network& network, Index head, const Split& split);

  void add(const Answers& answers) override;
  HeadFigures take() override;

 private:
  /// Windows of one series, each a step after the other.
  struct Stretch {
    Index first;
    Index last;
  };

  void choose_stretches();
  void add_errors(const Predictions& window);
  void add_points(std::size_t stretch, Index row, const Predictions& window);
  void add_interval(const Predictions& window, Index step, Index column,
                    ForecastFigure& figure) const;

  const Head& head_;
  Index number_;
  const Split& split_;
  Index horizon_;
  Index columns_;
  std::vector<Stretch> stretches_;
  /// Its forecasts are by stretch and then by column.
  HeadFigures figures_;
  /// For each step ahead, and the squares then for each column.
  std::vector<std::vector<double>> squares_;
  std::vector<double> counts_;
  /// The sum of the scaled errors, and of their weights.
  std::vector<std::array<double, 2>> scaled_;
};

}  // namespace netkiln
