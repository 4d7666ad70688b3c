#pragma once

#include <algorithm>
#include <cmath>
#include <netkiln/sequences.hpp>

#include "engine/buffer.hpp"

namespace netkiln {

/// A batch of uneven rows as a Feed sees them: whole, with padding at the end. Between the model's
/// inputs and its outputs there is none.
class PaddedRows {
 public:
  PaddedRows() = default;
  PaddedRows(Index rows, Index width) : values_(rows * width), width_(width) {}

  Index width() const { return width_; }

  Tensor rows(const Sequences& sequences) const {
    return {values_.data() + sequences.first * width_, sequences.count, width_};
  }

  /// Takes the rows from their steps, pads them with NaN, and returns them.
  Tensor pad(const Sequences& sequences, ConstTensor steps) const {
    const Tensor whole = rows(sequences);
    for (Index row = 0; row < whole.rows; ++row) {
      std::fill(std::ranges::copy(sequences.of(steps, row).all(), whole.row(row).begin()).out,
                whole.row(row).end(), NAN);
    }
    return whole;
  }

  void pack(const Sequences& sequences, Tensor steps) const {
    for (Index row = 0; row < sequences.count; ++row) {
      const Tensor own = sequences.of(steps, row);
      std::copy_n(&rows(sequences)(row, 0), own.size(), own.data);
    }
  }

 private:
  Buffer values_;
  Index width_ = 0;
};

}  // namespace netkiln
