#pragma once

#include <netkiln/matmul.hpp>

namespace netkiln {

/// The right side of many products of few rows, kept in narrow panels that each lie in one piece.
/// That is how `matmul` would otherwise copy it for every one of them. It computes in f32, and a
/// row's result does not depend on the other rows.
struct Panels {
  float* data = nullptr;
  Index rows = 0;
  Index columns = 0;
  /// Most left sides will have one row, which is faster on wider panels.
  bool meets_lone_rows = false;

  /// In floats.
  Index size() const;
  void fill(ConstMatrix source) const;
  /// `product = start + left ×` the columns from `first` on. `start` may be empty, `product`
  /// itself, or one row with a stride of 0.
  void multiply(ConstMatrix left, Index first, Matrix product, ConstMatrix start = {}) const;
};

}  // namespace netkiln
