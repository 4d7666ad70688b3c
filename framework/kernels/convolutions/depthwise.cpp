#include <netkiln/vectorize.hpp>

#include "kernels/convolutions/weights.hpp"
#include "kernels/record.hpp"

// A group of one channel makes no product worth the name, so here vectors lie across the channels.

namespace netkiln::kernels {
namespace {

struct TapOffsets {
  Index weight;
  Index input;
  Index output;
};

/// Calls `multiply_add(offsets)` for each channel at each tap of each window.
template <class Step>
void for_each_channel_tap(const Convolution& convolution, Index images, Step multiply_add) {
  note("netkiln:depthwise");
  vectorized([=, image = Geometry(convolution.input, convolution.window)] {
    const Step step = multiply_add;
    const Index channels = image.channels;
    for (Index number = 0; number < images; ++number) {
      image.for_all_taps([&](Index tap, Index pixel, Index output_pixel) {
        const TapOffsets first{
            tap * roomy_stride(channels), (number * image.height * image.width + pixel) * channels,
            (number * image.out_height * image.out_width + output_pixel) * channels};
#pragma omp simd
        for (Index c = 0; c < channels; ++c) {
          step(first.weight + c, first.input + c, first.output + c);
        }
      });
    }
  });
}

void convolve_depthwise(const Convolution& convolution, ConstTensor input, const float* packed,
                        const float* bias, Tensor output) {
  const Index channels = convolution.filters;
  if (bias == nullptr) {
    std::ranges::fill(output.all(), 0.0F);
  } else {
    unit().copy({bias, output.size() / channels, channels, 0},
                {output.data, output.size() / channels, channels, channels});
  }
  for_each_channel_tap(convolution, input.rows, [=](Index weight, Index in, Index out) {
    output[out] += packed[weight] * input[in];
  });
}

void depthwise_input_gradient(const Convolution& convolution, ConstTensor output_gradient,
                              const float* packed, Tensor input_gradient) {
  std::ranges::fill(input_gradient.all(), 0.0F);
  for_each_channel_tap(convolution, input_gradient.rows, [=](Index weight, Index in, Index out) {
    input_gradient[in] += packed[weight] * output_gradient[out];
  });
}

void depthwise_weight_gradient(const Convolution& convolution, ConstTensor input,
                               ConstTensor output_gradient, float* weight_gradient) {
  const WeightColumns columns(convolution);
  for_each_channel_tap(convolution, input.rows,
                       [=, sums = columns.at_tap(0).data](Index weight, Index in, Index out) {
                         sums[weight] += input[in] * output_gradient[out];
                       });
  columns.add_to(weight_gradient);
}

Index depthwise_floats(const Convolution& convolution) {
  return direct_forward.packed_floats(convolution);
}

/// A row for each tap.
void pack_depthwise(const Convolution& convolution, const float* weights, float* packed) {
  direct_forward.pack(convolution, weights, packed);
}

}  // namespace

bool is_depthwise(const Convolution& convolution) {
  return convolution.groups > 1 && convolution.groups == convolution.filters &&
         convolution.groups == convolution.input.last();
}

const ForwardMethod depthwise_forward{depthwise_floats, pack_depthwise, convolve_depthwise};
const BackwardMethod depthwise_backward{depthwise_floats, pack_depthwise, depthwise_input_gradient,
                                        depthwise_weight_gradient};

}  // namespace netkiln::kernels
