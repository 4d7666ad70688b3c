#pragma once

#include <filesystem>
#include <netkiln/dataset.hpp>
#include <netkiln/layer.hpp>

#include "data/encoders/encoder.hpp"
#include "formats/text/label_lists.hpp"

namespace netkiln {

/// One input of the model: the values of its columns, one after another.
struct InputEncoding {
  std::string name;
  std::vector<std::shared_ptr<const Encoder>> columns;
  /// If it is a window of a series: how many rows of those columns it has.
  Index steps = 0;

  Shape shape() const;
  /// None unless it is a row of a table.
  std::optional<std::vector<TableNumber>> numbers() const;
  Index vocabulary() const { return columns.front()->vocabulary(); }
  bool is_uneven() const { return columns.front()->is_uneven(); }
  bool is_array() const { return columns.front()->column().kind == Column::Kind::array; }
};

/// What one head learns. With neither `columns` nor `input` it is a penalty, which needs nothing.
struct TargetEncoding {
  /// Empty for the one head of `loss` and `metrics`.
  std::string head;
  /// The dataset's target columns. One that has no name is listed as the empty text.
  std::vector<std::string> columns = {};
  /// Or the input that is the target.
  std::string input = {};
  /// As the loss and the metrics are told.
  Targets targets = {};
  /// Of a row's target. It has `targets.width` values for each pixel or step that has its own.
  Shape shape = {1};
  /// The model learns (target - offset) / scale. They are empty, or have one entry for all values,
  /// or one for each of `targets.width`.
  std::vector<double> offset = {};
  std::vector<double> scale = {};
  /// The input whose later steps the target is, so that the model must not see ahead in it.
  std::string shifts = {};
  /// If its one column lists any number of labels for each row: all of them, and how it does so.
  /// The target is then 1 or 0 for each.
  std::vector<std::string> labels = {};
  ListSpelling spelling = {};
  /// The field of the batch stage that is the target. The data gives none, as for a penalty.
  std::string field = {};

  bool is_penalty() const { return columns.empty() && input.empty(); }
  /// The targets are so far from zero that 32 bits would not hold their differences.
  bool is_wide() const;
};

struct ForecastEncoding;

/// A tensor that the batch stage adds to the data's inputs.
struct FieldEncoding {
  std::string name;
  Shape shape;
  /// If its rows differ in length, the model's input whose lengths they have. Otherwise -1.
  int lengths_of = -1;
  /// Those of the tokens or the target that it is computed from, if a head needs them.
  std::vector<std::string> classes = {};
};

/// All that was fitted on the training rows. A run stores it, so `predict` needs no data.
struct Encoding {
  std::vector<InputEncoding> inputs;
  /// One for each head.
  std::vector<TargetEncoding> targets;
  std::string id_name;
  std::vector<std::string> file_columns;
  /// For each input of the model whose plain numbers a layer reads as indices: how many there are.
  std::map<std::string, Index> vocabularies;
  /// Null unless the rows are windows of series.
  std::shared_ptr<const ForecastEncoding> forecast;
  /// The column that weighs the rows, if there is one.
  std::string weight_name;
  /// They are stored, so that the model can be built without the batch stage.
  std::vector<FieldEncoding> fields = {};

  /// Whether the rows are windows of one text.
  bool is_language() const { return inputs[0].columns[0]->column().tokens.is_written; }
  /// Whether an input is computed from a series' windows, and so is no column of the data.
  bool is_derived(Index input) const { return forecast && inputs[input].is_array(); }
  /// Puts a column's encoder into its input, which may be a new one.
  void add(std::shared_ptr<const Encoder> encoder);
  /// -1 if there is none of that name.
  Index find_input(const std::string& name) const;
  /// What a dataset is to read for these inputs and targets.
  NewRows new_rows(bool with_targets) const;

  std::string to_json() const;
  /// `file` is for messages.
  static Encoding from_json(const std::string& json, const std::filesystem::path& file);
};

/// An input that takes an array of this shape as it is.
std::shared_ptr<const Encoder> plain_array(const std::string& input, const Shape& shape);

}  // namespace netkiln
