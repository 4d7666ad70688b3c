#pragma once

#include <cstdint>
#include <functional>
#include <netkiln/picture_levels.hpp>
#include <netkiln/registry.hpp>
#include <netkiln/targets.hpp>
#include <string>
#include <vector>

namespace netkiln {

/// What one position of a table's row holds. NaN is a missing value in every kind.
struct Column {
  /// A date is a count of days since 1970. A text is a position in `texts`.
  enum class Kind { number, date, text };

  std::string name;
  Kind kind = Kind::number;
  std::vector<std::string> texts = {};
};

/// Rows as a dataset has them. Most datasets need only `add`.
struct Examples {
  /// Of one row's input.
  Shape shape;
  /// The inputs, row after row, in one of these two. Bytes take a quarter of the memory.
  std::vector<float> inputs;
  std::vector<std::uint8_t> bytes;
  /// One for each value of a row makes the rows a table: netkiln then standardizes, imputes and
  /// one-hot encodes them, and scales a numeric target.
  std::vector<Column> columns;

  /// `target_width` values a row. The loss decides whether they are quantities or class labels.
  /// A row whose target is NaN is left out.
  std::vector<double> targets;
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
  /// Every column of that file, used or not, so that a file without a header can be matched to it.
  std::vector<std::string> file_columns;

  /// Appends a row. Unless `shape` is set, the first row gives it.
  void add(const std::vector<float>& input, double target);
  void add(const std::vector<float>& input, const std::string& label);
  Index rows() const;
};

struct Data {
  /// The experiment's `split` divides these rows.
  Examples train;
  /// Left empty, unless the dataset has such a set of its own.
  Examples validation;
  Examples test;
  /// Multiplies every input that is not in a table.
  float scale = 1;
  /// A table's text column becomes at most this many inputs.
  Index max_categories = 100;
  /// A table's numeric column also gives where it lies in each of up to this many quantile bins.
  Index bins = 0;
  /// Files that were read and that no option names. A run records their hashes.
  std::vector<std::string> files;
  /// Lines for the summary that `check` and `run` print.
  std::vector<std::string> notes;
  /// Those of the training pictures, which new pictures get too.
  PictureLevels picture_levels;
};

struct DataRequest {
  /// How the loss will read targets that have `width` values a row.
  std::function<TargetKind(Index width)> reads;
  /// The column that `split.group` names, if any.
  std::string group = {};
  /// Where a dataset that finds its own files looks first.
  std::vector<std::string> folders = {};
};

/// Options of type Path are hashed and archived with a run.
struct Dataset : Component {
  static constexpr Kind kind = Kind::dataset;

  /// Gives the same rows at every call. Throws InputError.
  virtual Data load(const DataRequest& request) const = 0;
};

}  // namespace netkiln
