#pragma once

#include <netkiln/tensor.hpp>

namespace netkiln {

/// Where each sequence lies in a tensor that has a row for each step. They follow one another with
/// no padding between them, and each has at least one step.
struct Sequences {
  Index count = 0;
  /// The position of the first of them in the batch.
  Index first = 0;
  /// The most steps that one can have.
  Index most = 1;
  /// `count + 1` running totals of the batch's lengths, or null if each has `most`.
  const Index* totals = nullptr;

  Index start(Index number) const {
    return totals != nullptr ? totals[number] - totals[0] : number * most;
  }
  Index length(Index number) const { return start(number + 1) - start(number); }
  Index steps() const { return start(count); }
  /// How many steps of the batch come before these.
  Index first_step() const { return totals != nullptr ? totals[0] : first * most; }

  /// The steps of one sequence.
  template <class T>
  Rows<T> of(Rows<T> tensor, Index number) const {
    return tensor.slice(start(number), length(number));
  }
  Sequences slice(Index from, Index size) const {
    return {size, first + from, most, totals != nullptr ? totals + from : nullptr};
  }
};

}  // namespace netkiln
