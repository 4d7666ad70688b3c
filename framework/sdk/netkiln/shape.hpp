#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

namespace netkiln {

using Index = std::int64_t;

/// The extent of one row, without the batch axis. An image is height × width × channels.
struct Shape {
  std::vector<Index> dims;
  /// Three axes that are no image, and so lie in the same order as in PyTorch.
  bool is_plain = false;

  Shape() = default;
  Shape(std::initializer_list<Index> extents) : dims(extents) {}
  explicit Shape(std::vector<Index> extents) : dims(std::move(extents)) {}

  int rank() const { return static_cast<int>(dims.size()); }
  Index operator[](int axis) const { return dims[axis]; }
  bool is_image() const { return rank() == 3 && !is_plain; }
  Index last() const { return dims.back(); }
  /// Of one step of a sequence of this shape.
  Shape step() const {
    return rank() == 1 ? Shape{1} : Shape(std::vector(dims.begin() + 1, dims.end()));
  }
  /// The number of values. It stops at the largest Index, so that a size check cannot overflow.
  Index size() const;
  /// Such as "28×28×1".
  std::string text() const;

  bool operator==(const Shape&) const = default;
};

}  // namespace netkiln
