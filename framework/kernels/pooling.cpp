#include <netkiln/vectorize.hpp>

#include "kernels/arithmetic.hpp"
#include "kernels/geometry.hpp"
#include "kernels/onednn/operations.hpp"
#include "kernels/record.hpp"
#include "kernels/unit.hpp"

namespace netkiln {
namespace {

/// Adds each pixel's share to each window over it, or `backward` each window's to its pixels.
void add_shares(const Pooling& pooling, ConstTensor from, Tensor to, bool backward) {
  kernels::note("netkiln:portable");
  std::ranges::fill(to.all(), 0.0F);
  vectorized([=, image = kernels::Geometry(pooling.input, pooling.window)] {
    const Index channels = image.channels;
    const float share = 1 / static_cast<float>(image.taps);
    for (Index row = 0; row < from.rows; ++row) {
      image.for_all_taps([&](Index /*tap*/, Index pixel, Index window) {
        const float* values = &from(row, (backward ? window : pixel) * channels);
        float* sums = &to(row, (backward ? pixel : window) * channels);
#pragma omp simd
        for (Index c = 0; c < channels; ++c) {
          sums[c] += values[c] * share;
        }
      });
    }
  });
}

}  // namespace

void max_pool(const Pooling& pooling, ConstTensor input, Tensor output, Tensor winners) {
  const kernels::Geometry image(pooling.input, pooling.window);
  for (Index row = 0; row < input.rows; ++row) {
    kernels::unit().max_pool(image, &input(row, 0), &output(row, 0), &winners(row, 0));
  }
}

void max_pool_backward(const Pooling& pooling, ConstTensor output_gradient, ConstTensor winners,
                       Tensor input_gradient) {
  const kernels::Geometry image(pooling.input, pooling.window);
  for (Index row = 0; row < output_gradient.rows; ++row) {
    kernels::unit().max_pool_backward(image, &output_gradient(row, 0), &winners(row, 0),
                                      &input_gradient(row, 0));
  }
}

void average_pool(const Pooling& pooling, ConstTensor input, Tensor output) {
  kernels::is_native() ? onednn::average_pool(pooling, input, output)
                       : add_shares(pooling, input, output, false);
}

void average_pool_backward(const Pooling& pooling, ConstTensor output_gradient,
                           Tensor input_gradient) {
  kernels::is_native() ? onednn::average_pool_backward(pooling, output_gradient, input_gradient)
                       : add_shares(pooling, output_gradient, input_gradient, true);
}

}  // namespace netkiln
