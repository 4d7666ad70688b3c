#pragma once

#include "formats/dictionary.hpp"
#include "formats/table/cells.hpp"
#include "formats/table/plan.hpp"
#include "formats/typed/typed_column.hpp"
#include "predict/predictor.hpp"

namespace netkiln {

/// Reads a column in memory for one encoder, so that its cells mean what a file's would.
class GivenCells {
 public:
  /// `options` are those of the dataset that the model was trained on.
  GivenCells(const Encoder& encoder, const Value& options);

  const Column& wanted() const { return encoder_->column(); }
  /// Puts some rows into `column`, which starts as a copy of `wanted`. Returns whether it changed
  /// in nothing but the values in its cells. Throws InputError.
  bool read(const TypedColumn& given, Index first, Index count, Column& column);

 private:
  void read_numbers(const TypedColumn& given, Index first, std::span<double> out) const;
  void read_quantities(const TypedColumn& given, Index first, std::span<double> out) const;
  /// Returns the texts that the model does not know, whose positions follow the known ones'.
  std::vector<std::string> read_categories(const TypedColumn& given, Index first,
                                           std::span<double> out) const;

  const Encoder* encoder_;
  MissingMarks missing_;
  ColumnSchema plan_;
  Dictionary known_;
  std::vector<double> values_;
};

}  // namespace netkiln
