#pragma once

#include <vector>

#include "kernels/staging.hpp"
#include "kernels/unit.hpp"

namespace netkiln::kernels {

/// The values of a matrix that are not zero, in layers of some columns each.
class Listing {
 public:
  /// Does nothing if it has this very matrix under the same stamp. One of the strides must be 1.
  void take(ConstMatrix matrix, Index layer_depth, Index right_stride);

  /// The layer that starts at column `top`. Its offsets count from that row of the right side.
  NonZeros layer(Index top) {
    return {values_.data(), offsets_.data(), &starts_[top / layer_depth_ * matrix_.rows]};
  }

 private:
  void append(ConstMatrix rows, Index first_start);

  ConstMatrix matrix_{};
  Index layer_depth_ = 0;
  Index right_stride_ = 0;
  std::vector<float> values_;
  std::vector<std::int32_t> offsets_;
  std::vector<std::int32_t> starts_;
  Staging turned_;
};

/// The floats of a panel that stays in this CPU's first-level cache while other data passes
/// through.
Index panel_floats();

}  // namespace netkiln::kernels
