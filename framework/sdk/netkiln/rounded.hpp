#pragma once

#include <algorithm>
#include <netkiln/matmul.hpp>

namespace netkiln {

/// The precision for matmuls with weights of this shape: small ones cannot repay rounding to int16.
/// The number of rows has no say, so that a row's result does not depend on its batch.
inline Precision precision_for(Precision wanted, Index inputs, Index outputs) {
  const bool repays = std::min(inputs, outputs) >= 64 && std::max(inputs, outputs) >= 128;
  return wanted == Precision::int16 && !repays ? Precision::f32 : wanted;
}

/// The same for their gradient, which sums over `rows`.
inline Precision gradient_precision_for(Precision wanted, Index inputs, Index outputs, Index rows) {
  return wanted == Precision::int16 && rows < 32 ? Precision::f32
                                                 : precision_for(wanted, inputs, outputs);
}

/// For a matmul that sums over steps or rows. In int16 those would share a scale, through which
/// each could see the others.
inline Precision without_int16(Precision wanted) {
  return wanted == Precision::int16 ? Precision::f32 : wanted;
}

/// The right side of many matmuls in int16, rounded once. The results have the bits of `matmul`'s.
struct RoundedMatrix {
  float* data = nullptr;
  Index rows = 0;
  Index columns = 0;

  /// In floats, which is about half as many as it has values.
  Index size() const;
  void fill(ConstMatrix source) const;
  /// As Panels::multiply.
  void multiply(ConstMatrix left, Index first, Matrix product, ConstMatrix start = {}) const;
};

}  // namespace netkiln
