#pragma once

#include "train/row_sample.hpp"

namespace netkiln {

/// A column as the data has it, and all that the encoding makes of it.
struct EncodedColumn {
  /// Some of an input's values: `width` from `first` on, and again after every `period`.
  struct Stretch {
    Index input;
    Index first;
    Index width;
    Index period;
  };

  std::string name;
  std::vector<Stretch> stretches = {};
};

/// In the order of the inputs. Each value of a short, flat array of quantities is a column too.
std::vector<EncodedColumn> encoded_columns(const Encoding& encoding);

/// Some rows of a split, each with one column's values from another row. What it is given must
/// outlive it.
class ShuffledRows : public ChosenRows {
 public:
  /// `donors` has a row for each of `rows`.
  ShuffledRows(const Split& whole, const std::vector<Index>& rows, const EncodedColumn& column,
               const std::vector<Index>& donors)
      : ChosenRows(whole, rows), column_(column), donors_(whole, donors) {}

  void gather_input(Index input, std::span<const Index> chosen, Tensor values) const override;
  void gather_lengths(Index input, std::span<const Index> chosen,
                      std::span<Index> lengths) const override;

 private:
  bool changes(Index input) const;

  const EncodedColumn& column_;
  ChosenRows donors_;
};

}  // namespace netkiln
