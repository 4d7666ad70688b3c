#pragma once

#include "formula/program/program.hpp"

namespace netkiln::formula {

/// Where a tensor starts, in a slot or in the program's own memory.
struct Address {
  static constexpr int in_room = -1;
  static constexpr int in_constants = -2;

  int slot = in_room;
  Index offset = 0;

  float* in(const Frame& frame) const {
    if (slot >= 0) {
      return frame.slots[slot] + offset;
    }
    return (slot == in_room ? frame.room : const_cast<float*>(frame.constants)) + offset;
  }
};

/// A tensor's values at any strides.
struct View {
  Address start;
  std::vector<Index> dims;
  /// 0 along an axis of size 1.
  std::vector<Index> strides;
  /// The piece of the room that it lies in, or -1.
  int piece = -1;

  static View contiguous(Address start, std::vector<Index> dims, int piece = -1);

  Index size() const;
  bool is_contiguous() const;
  /// Empty if the values would have to move.
  std::optional<View> reshaped(const std::vector<Index>& to) const;
  View permuted(const std::vector<int>& axes) const;
  View expanded(const std::vector<Index>& to) const;
  /// Throws InputError if it does not fit.
  View sliced(int axis, Index first, Index count, Index step) const;
};

}  // namespace netkiln::formula
