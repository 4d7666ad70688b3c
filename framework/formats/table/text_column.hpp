#pragma once

#include <string>
#include <vector>

#include "formats/table/cells.hpp"
#include "formats/table/plan.hpp"

namespace netkiln {

/// What the different cells of a text column stand for.
struct TextMeanings {
  std::vector<std::string> texts;
  /// For each cell's text, its position in `texts`, or NaN if it is a missing value.
  std::vector<double> positions;
  /// Says what was assumed of a text that could be a label or a missing value.
  std::string note = {};
};

TextMeanings interpret_texts(const std::vector<std::string>& cells, const ColumnSchema& column,
                             const TableOptions& options, const MissingMarks& missing);

}  // namespace netkiln
