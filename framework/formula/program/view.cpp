#include "formula/program/view.hpp"

#include <fmt/format.h>

namespace netkiln::formula {

View View::contiguous(Address start, std::vector<Index> dims, int piece) {
  std::vector<Index> strides(dims.size());
  Index stride = 1;
  for (Index axis = std::ssize(dims) - 1; axis >= 0; --axis) {
    strides[axis] = dims[axis] == 1 ? 0 : stride;
    stride *= dims[axis];
  }
  return {start, std::move(dims), std::move(strides), piece};
}

Index View::size() const { return Shape(dims).size(); }

bool View::is_contiguous() const { return strides == contiguous(start, dims).strides; }

std::optional<View> View::reshaped(const std::vector<Index>& to) const {
  View result = contiguous(start, to, piece);
  if (size() == 0) {
    return result;
  }
  // The values that are left of a run of evenly spaced ones, from the innermost run outwards.
  Index left = 1;
  Index stride = 0;
  Index next = std::ssize(dims) - 1;
  for (Index axis = std::ssize(to) - 1; axis >= 0; --axis) {
    for (; left % to[axis] != 0 && next >= 0; --next) {
      if (left > 1 && dims[next] > 1 && strides[next] != stride * left) {
        return std::nullopt;
      }
      stride = left == 1 ? strides[next] : stride;
      left *= dims[next];
    }
    result.strides[axis] = to[axis] == 1 ? 0 : stride;
    stride *= to[axis];
    left /= to[axis];
  }
  return result;
}

View View::permuted(const std::vector<int>& axes) const {
  View result = *this;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    result.dims[axis] = dims[axes[axis]];
    result.strides[axis] = strides[axes[axis]];
  }
  return result;
}

View View::expanded(const std::vector<Index>& to) const { return {start, to, strides, piece}; }

View View::sliced(int axis, Index first, Index count, Index step) const {
  const Index last = first + (count - 1) * step;
  if (count > 0 && (std::min(first, last) < 0 || std::max(first, last) >= dims[axis])) {
    throw InputError(fmt::format("a slice asks for the positions {} to {} of an axis that has {}",
                                 first, last, dims[axis]),
                     "a sequence or a batch may be shorter than the longest; pad it first");
  }
  View result = *this;
  result.start.offset += count > 0 ? first * strides[axis] : 0;
  result.dims[axis] = count;
  result.strides[axis] *= count == 1 ? 0 : step;
  return result;
}

}  // namespace netkiln::formula
