#pragma once

#include <netkiln/shape.hpp>
#include <span>

namespace netkiln {

/// A view of `rows` rows of `width` values, one after another.
template <class T>
struct Rows {
  T* data = nullptr;
  Index rows = 0;
  Index width = 0;

  Index size() const { return rows * width; }
  bool empty() const { return data == nullptr; }
  T& operator[](Index position) const { return data[position]; }
  T& operator()(Index row, Index column) const { return data[row * width + column]; }
  std::span<T> row(Index row) const { return {data + row * width, data + (row + 1) * width}; }
  std::span<T> all() const { return {data, data + size()}; }
  Rows slice(Index first, Index count) const {
    return {empty() ? nullptr : data + first * width, count, width};
  }
  operator Rows<const T>() const { return {data, rows, width}; }
};

using Tensor = Rows<float>;
using ConstTensor = Rows<const float>;

}  // namespace netkiln
