#pragma once

#include <array>
#include <cstdint>
#include <netkiln/matmul.hpp>

#include "kernels/geometry.hpp"
#include "kernels/int16.hpp"

// The innermost loops, which lanes/ compiles once for each kind of vector. Every value of a product
// is one chain of fused multiply-adds in the order of the depth, and vector lanes lie across
// values, never along a chain. So all units give the bits of the scalar one, however the work is
// blocked.

namespace netkiln::kernels {

/// `result = start + left × right`. A sum of zero is always +0.
struct Product {
  ConstMatrix left;
  ConstMatrix right;
  Matrix result;
  /// Without data it is zero. It may be `result` itself, or a bias with a row stride of 0.
  ConstMatrix start = {};

  Product columns(Index first, Index count) const {
    return {left, right.column_range(first, count), result.column_range(first, count),
            start.data == nullptr ? start : start.column_range(first, count)};
  }
  /// A stretch of every chain, which goes on from the stretches before it.
  Product depths(Index first, Index count) const {
    return {left.column_range(first, count), right.row_range(first, count), result,
            first == 0 ? start : result};
  }
};

/// Asks for a matrix a cache line at a time, while another is being multiplied.
class Lookahead {
 public:
  Lookahead() = default;
  explicit Lookahead(ConstMatrix next) {
    next = next.column_stride == 1 ? next : next.transposed();
    line_ = next.data;
    width_ = next.columns;
    stride_ = next.row_stride;
    rows_ = next.rows;
  }

  Index lines() const { return rows_ * ((width_ + 15) / 16); }

  void request_line() {
    if (rows_ > 0) {
      take(1).request_line();
    }
  }

  /// Evenly spaced lines, for a loop that has no instructions to spare for finding them.
  struct Cursor {
    const float* line;
    Index step;

    void request_line() {
      __builtin_prefetch(line, 0, 2);
      line += step;
    }
  };

  /// Takes the next `count` lines: down the rows while there are enough, and then along each row.
  Cursor take(Index count) {
    if (rows_ <= 0) {
      static constexpr float nothing = 0;
      return {&nothing, 0};
    }
    const bool goes_down = rows_ >= count;
    const Cursor cursor{line_ + column_,
                        goes_down ? stride_ : std::min<Index>(16, (width_ - column_) / count)};
    if (column_ += goes_down ? 16 : 16 * count; column_ >= width_) {
      const Index done = goes_down ? count : 1;
      line_ += done * stride_;
      column_ = 0;
      rows_ -= done;
    }
    return cursor;
  }

 private:
  const float* line_ = nullptr;
  Index column_ = 0;
  Index width_ = 0;
  Index stride_ = 0;
  Index rows_ = 0;
};

/// A left side whose depth comes in several stretches, each as long as the matrix that stands for
/// the first. These are their distances from it.
using Stretches = std::span<const Index>;
inline constexpr std::array<Index, 1> one_stretch{0};

/// The values of a matrix that are not zero, row after row.
struct NonZeros {
  float* values;
  /// For each, where its row of the right side starts.
  std::int32_t* offsets;
  /// For each row, where its values start. They end where those of the next row start.
  std::int32_t* starts;
  /// To take only every so many rows.
  Index row_step = 1;
};

/// A square of pixels, each with its channels side by side, of which only a part may exist.
template <class T>
struct Square {
  /// The first pixel that exists.
  T* data;
  Index row_stride;
  Index column_stride;
  Index channels;
  int top, bottom, left, right;
};

/// A square in Winograd's domain: the channels at each of its 36 points.
template <class T>
struct Points {
  T* data;
  Index stride;
};

/// F(m×m, r×r) on squares of 6×6, with m + r = 7. Each needs at least 16 channels.
struct WinogradTransforms {
  /// Pixels that do not exist are zeros, which they read from `zeros`.
  using Into = void (*)(const Square<const float>&, const float* zeros, Points<float>);
  /// Adds `bias`, unless that is null.
  using OutOf = void (*)(Points<const float>, const float* bias, const Square<float>&);

  Into input;
  Into weights;
  Into output_gradient;
  OutOf output;
  /// Adds to the square.
  OutOf weight_gradient;
};

struct Unit {
  Index lanes;
  /// The columns that fill the registers in `dense`, and a good depth for a panel of them.
  Index dense_columns;
  Index dense_depth;
  /// The most that `sparse` takes.
  Index sparse_columns;

  /// In both, the right side's rows are contiguous and can be read in whole vectors.
  void (*dense)(const Product&, Stretches, Lookahead&);
  /// The list stands for the left side.
  void (*sparse)(const Product&, const NonZeros&, Lookahead&);
  /// `dense` where each value is a pair of bf16 numbers. Null unless the unit has that.
  void (*dense_pairs)(const Product&, Stretches, Lookahead&);

  /// For a left side of one row. Each sum is four chains, of every fourth term, added in pairs. The
  /// right side's rows are contiguous.
  void (*thin)(const Product&);

  /// Lists contiguous rows, from where `starts[0]` says. It writes up to a vector past the end.
  void (*list)(ConstMatrix, Index right_stride, const NonZeros&);
  /// The share of a sample of the values that is not zero. One of the strides must be 1.
  float (*density)(ConstMatrix);
  /// Of contiguous rows.
  bool (*all_finite)(ConstMatrix);
  void (*copy)(ConstMatrix from, Matrix to);
  void (*add_products)(const float* left, const float* right, float* sums, Index count);

  /// Of one image.
  void (*max_pool)(const Geometry&, const float* input, float* output, float* winners);
  void (*max_pool_backward)(const Geometry&, const float* output, const float* winners,
                            float* input);

  WinogradTransforms winograd_3x3;
  WinogradTransforms winograd_5x5;

  int16::Kernels int16;

  void (*gelu)(const float* input, float* output, Index count);
  void (*gelu_backward)(const float* input, const float* output_gradient, float* input_gradient,
                        Index count);
};

/// The widest that this CPU has. Without fused multiply-adds in hardware, that is the scalar one.
const Unit& unit();

namespace scalar {
const Unit& unit();
}
namespace avx2 {
const Unit& unit();
}
namespace avx512 {
const Unit& unit();
}
namespace neon {
const Unit& unit();
}

}  // namespace netkiln::kernels
