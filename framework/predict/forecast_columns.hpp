#pragma once

#include "data/series/forecast_encoding.hpp"
#include "predict/answer_table.hpp"

namespace netkiln {

/// One column that is forecast, and where the answers have its values.
struct ForecastColumn {
  std::string name;
  /// The prediction's, and then one for each of the quantiles' levels.
  std::vector<std::string> headings;
  std::vector<double> levels;
  const AnswerPart* part;
  Index position;
  Index width;

  /// `step` counts from 1, `row` within the batch, and `level` as the headings do.
  double value(Index row, Index step, Index level = 0) const;
  /// As in AnswerPart.
  double detail(Index row) const;
};

std::vector<ForecastColumn> forecast_columns(const Network& network, const AnswerTable& table);
/// What the times of the steps are called.
std::string time_heading(const ForecastEncoding& forecast);

}  // namespace netkiln
