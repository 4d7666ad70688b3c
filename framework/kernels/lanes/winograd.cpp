#include "kernels/lanes/lanes.hpp"

// Toom and Cook's product of polynomials, transposed and nested in two dimensions. Its points are
// 0, ±3/4, ±3/2 and infinity, which halve the rounding error of the usual ±1 and ±2.

namespace netkiln::kernels {}
HWY_BEFORE_NAMESPACE();
namespace netkiln::kernels::NETKILN_UNIT {
namespace {

constexpr int side = 6;
constexpr float near = 0.75F;
constexpr float far = 1.5F;
constexpr float near_squared = near * near;
constexpr float far_squared = far * far;

constexpr float power(float base, int exponent) {
  return exponent == 0 ? 1 : base * power(base, exponent - 1);
}

/// The denominators of Lagrange's polynomials, which the weights carry.
constexpr float point_scale(int point) {
  constexpr float gap = far_squared - near_squared;
  constexpr std::array<float, side> denominators{
      near_squared * far_squared, -2 * near_squared * gap, -2 * near_squared * gap,
      2 * far_squared * gap,      2 * far_squared * gap,   1};
  return 1 / denominators[point];
}

HWY_INLINE Vector scaled_add(float scale, Vector a, Vector b) { return fused(splat(scale), a, b); }

/// Lagrange's numerators, applied to six pixels.
struct Interpolate {
  static constexpr int size = side;

  static HWY_INLINE void apply(const Vector (&d)[size], Vector (&out)[side]) {
    constexpr float sum = near_squared + far_squared;
    constexpr float product = near_squared * far_squared;
    const Vector near_even = scaled_add(-far_squared, d[2], d[4]);
    const Vector near_odd = scaled_add(-far_squared, d[1], d[3]);
    const Vector far_even = scaled_add(-near_squared, d[2], d[4]);
    const Vector far_odd = scaled_add(-near_squared, d[1], d[3]);
    out[0] = scaled_add(product, d[0], scaled_add(-sum, d[2], d[4]));
    out[1] = scaled_add(near, near_odd, near_even);
    out[2] = scaled_add(-near, near_odd, near_even);
    out[3] = scaled_add(far, far_odd, far_even);
    out[4] = scaled_add(-far, far_odd, far_even);
    out[5] = scaled_add(product, d[1], scaled_add(-sum, d[3], d[5]));
  }
};

/// The polynomial with these coefficients, at each point.
template <int count>
struct Evaluate {
  static constexpr int size = count;

  /// Every second coefficient from `first` on, by Horner's rule.
  template <int first>
  static HWY_INLINE Vector half(const Vector (&d)[size], float square) {
    if constexpr (first + 2 < size) {
      return scaled_add(square, half<first + 2>(d, square), d[first]);
    }
    return d[first];
  }

  static HWY_INLINE void apply(const Vector (&d)[size], Vector (&out)[side]) {
    out[0] = d[0];
    NETKILN_UNROLLED
    for (int pair = 0; pair < 2; ++pair) {
      const float point = pair == 0 ? near : far;
      const Vector even = half<0>(d, point * point);
      const Vector odd = half<1>(d, point * point);
      out[1 + 2 * pair] = scaled_add(point, odd, even);
      out[2 + 2 * pair] = scaled_add(-point, odd, even);
    }
    out[5] = d[size - 1];
  }
};

/// The transpose of Evaluate.
template <int size>
HWY_INLINE void collect(const Vector (&m)[side], Vector (&out)[size]) {
  const Vector nears[2] = {hn::Add(m[1], m[2]), hn::Sub(m[1], m[2])};
  const Vector fars[2] = {hn::Add(m[3], m[4]), hn::Sub(m[3], m[4])};
  out[0] = hn::Add(hn::Add(m[0], nears[0]), fars[0]);
  NETKILN_UNROLLED
  for (int i = 1; i < size; ++i) {
    const Vector part = i == size - 1 ? scaled_add(power(near, i), nears[i % 2], m[5])
                                      : hn::Mul(splat(power(near, i)), nears[i % 2]);
    out[i] = scaled_add(power(far, i), fars[i % 2], part);
  }
}

template <bool of_weights>
HWY_INLINE Vector with_scale(Vector values, int row, int column) {
  return of_weights ? hn::Mul(values, splat(point_scale(row) * point_scale(column))) : values;
}

template <class Step, bool of_weights>
void into_points(const Square<const float>& pixels, const float* zeros, Points<float> points) {
  constexpr int size = Step::size;
  const Square<const float> from = pixels;
  for (Index next = 0; next < from.channels; next += lanes) {
    const Index channel = std::min(next, from.channels - lanes);
    Vector halfway[size][side];
    NETKILN_UNROLLED
    for (int y = 0; y < size; ++y) {
      const bool has_row = y >= from.top && y < from.bottom;
      const float* row = has_row ? from.data + (y - from.top) * from.row_stride + channel : zeros;
      Vector line[size];
      NETKILN_UNROLLED
      for (int x = 0; x < size; ++x) {
        line[x] = x >= from.left && x < from.right
                      ? load(row + (x - from.left) * from.column_stride)
                      : hn::Zero(floats);
      }
      Step::apply(line, halfway[y]);
    }
    float* to = points.data + channel;
    NETKILN_UNROLLED
    for (int x = 0; x < side; ++x) {
      Vector line[size];
      Vector done[side];
      NETKILN_UNROLLED
      for (int y = 0; y < size; ++y) {
        line[y] = halfway[y][x];
      }
      Step::apply(line, done);
      NETKILN_UNROLLED
      for (int y = 0; y < side; ++y, to += points.stride) {
        store(with_scale<of_weights>(done[y], y, x), to);
        // Stores wait for their lines one after another, so the next is asked for now.
        __builtin_prefetch(to + 16);
      }
    }
  }
}

template <int size, bool of_weights>
void out_of_points(Points<const float> points, const float* bias, const Square<float>& pixels) {
  const Square<float> to = pixels;
  // Adding cannot overlap, so a weight gradient's rows have room for whole vectors.
  const Index last = of_weights ? to.channels : to.channels - lanes;
  for (Index next = 0; next < to.channels; next += lanes) {
    const Index channel = std::min(next, last);
    const float* from = points.data + channel;
    Vector halfway[side][size];
    NETKILN_UNROLLED
    for (int x = 0; x < side; ++x) {
      Vector line[side];
      NETKILN_UNROLLED
      for (int y = 0; y < side; ++y, from += points.stride) {
        line[y] = with_scale<of_weights>(load(from), y, x);
      }
      collect(line, halfway[x]);
    }
    const Vector addend = bias == nullptr ? hn::Zero(floats) : load(bias + channel);
    NETKILN_UNROLLED
    for (int y = 0; y < size; ++y) {
      Vector line[side];
      Vector done[size];
      NETKILN_UNROLLED
      for (int x = 0; x < side; ++x) {
        line[x] = halfway[x][y];
      }
      collect(line, done);
      NETKILN_UNROLLED
      for (int x = 0; x < size; ++x) {
        if (of_weights || (y < to.bottom && x < to.right)) {
          float* pixel = to.data + y * to.row_stride + x * to.column_stride + channel;
          store(hn::Add(done[x], of_weights ? load(pixel) : addend), pixel);
        }
      }
    }
  }
}

template <int taps>
constexpr WinogradTransforms transforms_for{
    into_points<Interpolate, false>, into_points<Evaluate<taps>, true>,
    into_points<Evaluate<side + 1 - taps>, false>, out_of_points<side + 1 - taps, false>,
    out_of_points<taps, true>};

}  // namespace

void add_winograd(Unit& unit) {
  unit.winograd_3x3 = transforms_for<3>;
  unit.winograd_5x5 = transforms_for<5>;
}

}  // namespace netkiln::kernels::NETKILN_UNIT
HWY_AFTER_NAMESPACE();
