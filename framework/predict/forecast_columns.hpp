#pragma once

#include "data/series/forecast_encoding.hpp"
#include "predict/answer_table.hpp"

namespace netkiln {

/// One column that is forecast, and where the answers have its values.
struct ForecastColumn {
  std::string name;
  std::string heading;
  const AnswerPart* part;
  Index position;
  Index width;

  /// `step` counts from 1, and `row` within the batch.
  double value(Index row, Index step) const {
    return part->numbers[row * part->shape.size() + (step - 1) * width + position];
  }
};

std::vector<ForecastColumn> forecast_columns(const Network& network, const AnswerTable& table);
/// What the times of the steps are called.
std::string time_heading(const ForecastEncoding& forecast);

}  // namespace netkiln
