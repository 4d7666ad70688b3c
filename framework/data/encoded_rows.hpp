#pragma once

#include <memory>
#include <netkiln/dataset.hpp>
#include <vector>

#include "data/prepared_data.hpp"

namespace netkiln {

/// Rows as they were read, which are encoded only as a batch is gathered. Splits share them.
class EncodedRows : public std::enable_shared_from_this<EncodedRows> {
 public:
  /// The examples have the encoding's columns or shape, and either no targets or its kind of them.
  /// Throws InputError for a label that is not one of the classes.
  EncodedRows(Examples examples, const Encoding& encoding);

  const Examples& examples() const { return examples_; }
  /// A line for each text column that has categories without an input.
  std::vector<std::string> new_categories() const;

  std::shared_ptr<const Split> split(std::vector<Index> rows) const;

 private:
  class Selection;

  void encode_table_row(Index row, float* inputs) const;

  Examples examples_;
  std::shared_ptr<const InputEncoding> encoding_;
  /// For each text column, the category of each text and then of a missing one, or -1.
  std::vector<std::vector<Index>> categories_;
  std::vector<float> targets_;
};

}  // namespace netkiln
