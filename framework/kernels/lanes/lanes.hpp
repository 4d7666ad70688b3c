#pragma once

// The build compiles this folder once for each unit, as Highway's one static target. All that is
// shared with other code is included first, so that it stays compiled for the baseline.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "kernels/unit.hpp"

// On Arm, nothing else declares the `isnan` that Highway 1.0's scalar target calls.
namespace hwy {
using std::isnan;  // NOLINT(misc-unused-using-decls)
}

#include <hwy/highway.h>

#define NETKILN_UNROLLED _Pragma("GCC unroll 24")

HWY_BEFORE_NAMESPACE();
namespace netkiln::kernels::NETKILN_UNIT {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using Vector = hn::Vec<Floats>;
constexpr Floats floats;
constexpr Index lanes = hn::MaxLanes(floats);
constexpr int registers = lanes == 4 || lanes == 16 ? 32 : 16;

HWY_INLINE Vector load(const float* from) { return hn::LoadU(floats, from); }
HWY_INLINE void store(Vector values, float* to) { hn::StoreU(values, floats, to); }
HWY_INLINE Vector splat(float value) { return hn::Set(floats, value); }

/// Hides how a pointer came about, so that the compiler addresses from it as it stands. Its own
/// ideas take more registers, or operands with an index, which Intel's cores split in two.
template <class T>
HWY_INLINE void pin(T& value) {
  asm("" : "+r"(value));
}

/// a × b + c, rounded once.
HWY_INLINE Vector fused(Vector a, Vector b, Vector c) {
#if HWY_TARGET == HWY_SCALAR
  return splat(std::fma(hn::GetLane(a), hn::GetLane(b), hn::GetLane(c)));
#else
  static_assert(HWY_NATIVE_FMA);
  return hn::MulAdd(a, b, c);
#endif
}

/// The lanes from `count` on become zero, and their memory is not touched.
HWY_INLINE Vector load_first(const float* from, Index count) {
  if constexpr (lanes >= 8) {
    return hn::MaskedLoad(hn::FirstN(floats, count), floats, from);
  }
  std::array<float, lanes> values{};
  for (Index lane = 0; lane < lanes; ++lane) {
    values[lane] = lane < count ? from[lane] : 0;
  }
  return load(values.data());
}

/// Stores from 1 to all of the lanes. Below AVX-512, a masked store is very slow on AMD's cores.
template <class Tag = Floats>
HWY_INLINE void store_first(hn::Vec<Tag> values, float* to, Index count) {
  constexpr Index width = hn::MaxLanes(Tag());
  if constexpr (width == 16) {
    hn::BlendedStore(values, hn::FirstN(Tag(), count), Tag(), to);
  } else if (width == 1 || count == width) {
    hn::StoreU(values, Tag(), to);
  } else if constexpr (width > 1) {
    using Half = hn::Half<Tag>;
    auto part = LowerHalf(Half(), values);
    if (count > width / 2) {
      hn::StoreU(part, Half(), to);
      part = UpperHalf(Half(), values);
      to += width / 2;
      count -= width / 2;
    }
    store_first<Half>(part, to, count);
  }
}

/// One row of a product, in registers. Only the last vector may be partly beyond the row's end.
template <int vectors, class Sum = Vector>
struct RowSums {
  /// GCC would compile an implicit one for the baseline, where NEON's vectors cannot be made.
  HWY_INLINE RowSums() {}

  Sum sums[vectors];
};

template <int rows, int vectors>
HWY_INLINE void begin_sums(RowSums<vectors> (&block)[rows], const ConstMatrix& start, Index first,
                           Index last_lanes) {
  if (start.data == nullptr) {
    NETKILN_UNROLLED
    for (int i = 0; i < rows * vectors; ++i) {
      block[i / vectors].sums[i % vectors] = hn::Zero(floats);
    }
    return;
  }
  const Index stride = start.row_stride;
  const float* from = start.data + first * stride;
  NETKILN_UNROLLED
  for (int row = 0; row < rows; ++row, from += stride) {
    NETKILN_UNROLLED
    for (int i = 0; i < vectors; ++i) {
      const bool is_whole = i < vectors - 1 || last_lanes == lanes;
      block[row].sums[i] =
          is_whole ? load(from + i * lanes) : load_first(from + i * lanes, last_lanes);
    }
  }
}

/// A zero factor can turn -0 into +0, and skipping it cannot. Adding +0 does so always.
template <int rows, int vectors>
HWY_INLINE void end_sums(const RowSums<vectors> (&block)[rows], const Matrix& result, Index first,
                         Index last_lanes) {
  const Index stride = result.row_stride;
  float* to = result.data + first * stride;
  NETKILN_UNROLLED
  for (int row = 0; row < rows; ++row, to += stride) {
    NETKILN_UNROLLED
    for (int i = 0; i < vectors; ++i) {
      const Vector sum = hn::Add(block[row].sums[i], hn::Zero(floats));
      i < vectors - 1 || last_lanes == lanes ? store(sum, to + i * lanes)
                                             : store_first(sum, to + i * lanes, last_lanes);
    }
  }
}

// Each file of this folder fills in its part of the unit.
void add_dense(Unit& unit);
void add_sparse(Unit& unit);
void add_copy(Unit& unit);
void add_max_pooling(Unit& unit);
void add_winograd(Unit& unit);
void add_gelu(Unit& unit);
void add_int16(Unit& unit);
void add_int16_rounding(Unit& unit);

}  // namespace netkiln::kernels::NETKILN_UNIT
HWY_AFTER_NAMESPACE();
