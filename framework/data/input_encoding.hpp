#pragma once

#include <netkiln/dataset.hpp>
#include <string>
#include <vector>

namespace netkiln {

/// How one column of a table becomes inputs of the model.
struct ColumnEncoding {
  std::string name;
  Column::Kind kind = Column::Kind::number;
  /// A number or date becomes (value - mean) / deviation, and a missing one counts as the mean.
  float mean = 0;
  float deviation = 1;
  /// Each two neighbours give one more input, which rises from 0 to 1 between them.
  std::vector<float> edges = {};
  /// Whether a last input is 1 where the number is missing.
  bool marks_missing = false;
  /// A text becomes one input for each of these. Any other text leaves them all 0.
  /// The empty text stands for a missing value.
  std::vector<std::string> categories = {};

  Index width() const;
};

struct InputEncoding {
  /// Multiplies the values of an array, or an image's bytes. A table's is 1.
  float scale = 1;
  /// The size of the largest such value in training, to notice new rows in other units.
  float largest = 0;
  /// Empty unless the data is a table.
  std::vector<ColumnEncoding> columns;
  std::vector<std::string> target_names;
  std::string id_name;
  std::vector<std::string> file_columns;
  PictureLevels picture_levels;
};

}  // namespace netkiln
