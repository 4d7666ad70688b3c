#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <netkiln/pooling.hpp>
#include <netkiln/vectorize.hpp>

// Plain loops, because oneDNN 2.6's max pooling is more than ten times slower on AMD's CPUs, where
// it took a fifth of a small CNN's step. It also turns NaN into a number.

namespace netkiln {
namespace {

/// Calls `visit(in, out, pixel, is_first)` for each pixel under each window of one image. `in` and
/// `out` are where the channels of that pixel and of that window start.
template <class Visit>
void for_each_tap(const Pooling& pooling, Visit visit) {
  const Window window = pooling.window;
  const Index height = pooling.input[0];
  const Index width = pooling.input[1];
  const Index channels = pooling.input[2];
  const Index bottom_edge = height + window.after.height - window.kernel.height;
  const Index right_edge = width + window.after.width - window.kernel.width;
  vectorized([=] {
    Index out = 0;
    for (Index top = -window.before.height; top <= bottom_edge; top += window.stride.height) {
      const Index first_y = std::max<Index>(top, 0);
      const Index end_y = std::min(top + window.kernel.height, height);
      for (Index left = -window.before.width; left <= right_edge; left += window.stride.width) {
        const Index first_x = std::max<Index>(left, 0);
        const Index end_x = std::min(left + window.kernel.width, width);
        for (Index y = first_y; y < end_y; ++y) {
          for (Index x = first_x; x < end_x; ++x) {
            const Index pixel = y * width + x;
            visit(pixel * channels, out, static_cast<std::int32_t>(pixel),
                  y == first_y && x == first_x);
          }
        }
        out += channels;
      }
    }
  });
}

}  // namespace

void max_pool(const Pooling& pooling, ConstTensor input, Tensor output, Tensor winners) {
  const Index channels = pooling.input.last();
  for (Index row = 0; row < input.rows; ++row) {
    for_each_tap(pooling,
                 [channels, x = &input(row, 0), y = &output(row, 0), at = &winners(row, 0)](
                     Index in, Index out, std::int32_t pixel, bool is_first) {
                   const auto mark = std::bit_cast<float>(pixel);
                   const float* values = x + in;
                   float* best = y + out;
                   float* winner = at + out;
                   const Index count = channels;
                   if (is_first) {
#pragma omp simd
                     for (Index c = 0; c < count; ++c) {
                       best[c] = values[c];
                       winner[c] = mark;
                     }
                     return;
                   }
#pragma omp simd
                   for (Index c = 0; c < count; ++c) {
                     const float value = values[c];
                     const float rival = best[c];
                     const float earlier = winner[c];
                     const bool wins = value > rival || std::isnan(value);
                     best[c] = wins ? value : rival;
                     winner[c] = wins ? mark : earlier;
                   }
                 });
  }
}

void max_pool_backward(const Pooling& pooling, ConstTensor output_gradient, ConstTensor winners,
                       Tensor input_gradient) {
  const Index channels = pooling.input.last();
  for (Index row = 0; row < output_gradient.rows; ++row) {
    std::ranges::fill(input_gradient.row(row), 0.0F);
    for_each_tap(pooling, [channels, dx = &input_gradient(row, 0), dy = &output_gradient(row, 0),
                           at = &winners(row, 0)](Index in, Index out, std::int32_t pixel,
                                                  bool /*is_first*/) {
      float* totals = dx + in;
      const float* gradients = dy + out;
      const float* winner = at + out;
      const Index count = channels;
#pragma omp simd
      for (Index c = 0; c < count; ++c) {
        const float gradient = gradients[c];
        totals[c] += std::bit_cast<std::int32_t>(winner[c]) == pixel ? gradient : 0.0F;
      }
    });
  }
}

}  // namespace netkiln
