#pragma once

#include <netkiln/columns.hpp>

namespace netkiln {

/// The easy way to make rows that have one input and one target. Most datasets need only `add`.
struct Examples {
  /// Of one row's input.
  Shape shape;
  /// The inputs, row after row, in one of these two. Bytes take a quarter of the memory.
  LongArray<float> inputs;
  LongArray<std::uint8_t> bytes;
  /// A name and a kind for each value of a row make the rows a table: netkiln then standardizes,
  /// imputes and one-hot encodes them, and scales a numeric target.
  std::vector<Column> columns;

  /// `target_width` values a row. The loss decides whether they are quantities or class labels.
  /// A row whose target is NaN is left out.
  LongArray<double> targets;
  Index target_width = 1;
  /// If there are any, each target is a position in this list.
  std::vector<std::string> labels;
  std::vector<std::string> target_names;

  /// None, or one a row. Rows with the same group, or failing that the same id, stay in one split.
  std::vector<std::string> ids;
  std::vector<std::string> groups;
  std::string id_name;
  /// The file that the rows came from, for messages.
  std::string source;

  /// Appends a row. Unless `shape` is set, the first row gives it.
  void add(const std::vector<float>& input, double target);
  void add(const std::vector<float>& input, const std::string& label);
  Index rows() const;

  /// The same rows as columns, with `scale` on an input that is no table. Throws InputError if the
  /// parts disagree in size, or a value is out of range.
  RawRows as_columns(float scale = 1) &&;
};

}  // namespace netkiln
