#include "kernels/convolutions/runs.hpp"

namespace netkiln::kernels {
namespace {

thread_local Staging padded_staging;
thread_local std::vector<Index> run_starts;

/// Calls `copy(in_image, in_padded)` with views of the same values.
template <class Image, class Padded, class Copy>
void for_each_line(const Runs& runs, Image* image, Padded* padded, const Copy& copy) {
  const Geometry& size = runs.image;
  const Index line = size.padded_width * runs.channels;
  padded += size.window.before.height * line + size.window.before.width * runs.channels;
  if (runs.groups == 1) {
    const Index floats = size.width * size.channels;
    copy(MatrixView<Image>{image, size.height, floats, floats},
         MatrixView<Padded>{padded, size.height, floats, line});
    return;
  }
  for (Index y = 0; y < size.height; ++y) {
    copy(MatrixView<Image>{image + y * size.width * size.channels, size.width, runs.channels,
                           size.channels},
         MatrixView<Padded>{padded + y * line, size.width, runs.channels, runs.channels});
  }
}

}  // namespace

Runs::Runs(const Convolution& convolution)
    : image(convolution.input, convolution.window),
      groups(convolution.groups),
      channels(image.channels / groups),
      filters(convolution.filters / groups),
      length(channels * (image.window.dilation.width == 1 ? image.window.kernel.width : 1)),
      step(channels * image.window.stride.width),
      line(channels * image.padded_width * image.window.stride.height),
      depth(channels * image.taps) {
  const Window& window = image.window;
  run_starts.clear();
  for (Index y = 0; y < window.kernel.height; ++y) {
    for (Index x = 0; x < window.kernel.width; x += length / channels) {
      run_starts.push_back(
          (y * window.dilation.height * image.padded_width + x * window.dilation.width) * channels);
    }
  }
  starts = run_starts;
}

bool Runs::repays_skipping(ConstTensor output_gradient) const {
  constexpr float highest_density = 0.3F;
  return length >= 4 * unit().lanes && filters >= floats_per_line &&
         unit().density(matrix(output_gradient)) < highest_density;
}

float* Runs::blank_image() const {
  const Index floats = image.padded_height * image.padded_width * channels;
  float* values = padded_staging.room_for(floats);
  std::fill_n(values, floats + floats_per_line, 0.0F);
  return values;
}

void Runs::pad(const float* from, Index group, float* padded) const {
  for_each_line(*this, from + group * channels, padded,
                [](ConstMatrix plain, Matrix inside) { unit().copy(plain, inside); });
}

void Runs::unpad(const float* padded, Index group, float* to) const {
  for_each_line(*this, to + group * channels, padded,
                [](Matrix plain, ConstMatrix inside) { unit().copy(inside, plain); });
}

}  // namespace netkiln::kernels
