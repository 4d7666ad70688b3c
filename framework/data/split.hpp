#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <netkiln/tensor.hpp>

#include "data/encoding.hpp"

namespace netkiln {

/// How one target of one row relates to the data's units, where each row has a way of its own.
struct RowScale {
  /// The model learns (target - offset) / scale.
  double offset = 0;
  double scale = 1;
  /// No answer lies below this.
  double lowest = -HUGE_VAL;
  /// As in Predictions.
  double naive_error = 1;
};

/// Rows that are ready for a model. Many threads gather from them at once.
class Split {
 public:
  virtual ~Split() = default;

  virtual Index rows() const = 0;
  /// Writes one of the encoding's inputs for the chosen rows.
  virtual void gather_input(Index input, std::span<const Index> chosen, Tensor values) const = 0;
  /// For an uneven input: how many of those rows' steps are no padding.
  virtual void gather_lengths(Index /*input*/, std::span<const Index> /*chosen*/,
                              std::span<Index> /*lengths*/) const {}
  /// Writes a head's target. A row, step or pixel that lacks it starts with NaN.
  virtual void gather_target(Index head, std::span<const Index> chosen, Tensor values) const = 0;
  /// Whether any does lack it.
  virtual bool has_gaps(Index /*head*/) const { return false; }
  /// Whether some rows count more than others in the loss, and then how much the chosen ones do.
  virtual bool has_weights() const { return false; }
  virtual void gather_weights(std::span<const Index> /*chosen*/, std::span<float> weights) const {
    std::ranges::fill(weights, 1.0F);
  }
  /// Whether rows have such scales, which apply after the encoding's; and then those of the chosen
  /// rows, for each value of a head's step.
  virtual bool has_scales() const { return false; }
  virtual void gather_scales(Index /*head*/, std::span<const Index> /*chosen*/,
                             Rows<RowScale> /*scales*/) const {}
  /// For a window: the name of its series, if there are several.
  virtual std::string series_of(Index /*row*/) const { return {}; }
  /// Of a training split: the same with the held-out rows too, or null if it cannot have them.
  virtual std::shared_ptr<const Split> with_all_rows() const { return nullptr; }
  /// For messages: the row's position, from 0, among those that its file has for this split.
  virtual Index file_row(Index row) const { return row; }

  /// A way to forecast that needs no model.
  struct Guess {
    std::string name;
    /// What it repeats.
    std::string description;
  };
  virtual std::vector<Guess> guesses() const { return {}; }
  /// Writes what one of those answers for a head, as its target would be written.
  virtual void gather_guess(Index /*guess*/, Index /*head*/, std::span<const Index> /*chosen*/,
                            Tensor /*values*/) const {}
};

/// One of a dataset's sets, with its targets as the heads read them.
struct RowSet {
  RawRows raw;
  /// For each head, one column: of texts for classes, and otherwise of numbers. It has no cells if
  /// the head's target is an input or nothing. There are none if the targets are not wanted.
  std::vector<Column> targets = {};
};

/// Some rows, in rising order, of a set whose inputs are aligned and prepared. They
/// are encoded only as a batch is gathered. Throws InputError for a label that is not one of the
/// classes.
std::shared_ptr<const Split> encode_rows(const RowSet& set, LongArray<Index> rows,
                                         const Encoding& encoding);

/// The rows of one, and then those of the other.
std::shared_ptr<const Split> join_splits(std::shared_ptr<const Split> first,
                                         std::shared_ptr<const Split> second);

}  // namespace netkiln
