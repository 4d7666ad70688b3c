#include <netkiln/layout.hpp>
#include <netkiln/panels.hpp>
#include <netkiln/rounded.hpp>

#include "kernels/convolutions/weights.hpp"

// The patch under each output pixel is copied out as a row, tap after tap, so that every pass is a
// matmul. In int16, a pixel's scales then depend on its own patch alone.

namespace netkiln::kernels {
namespace {

thread_local Staging patches_staging;
thread_local Staging patch_weights_staging;
thread_local Staging patch_filter_staging;

struct Patches {
  explicit Patches(const Convolution& convolution)
      : image(convolution.input, convolution.window), filters(convolution.filters) {}

  Geometry image;
  Index filters;
  Index depth = image.taps * image.channels;

  RoundedMatrix for_forward(const float* packed) const {
    return {const_cast<float*>(packed), depth, filters};
  }
  /// A RoundedMatrix, or for f32 Panels.
  template <class Weights>
  Weights for_backward(const float* packed) const {
    return {const_cast<float*>(packed), filters, depth};
  }

  /// One of a matrix of filters in the patches' order, with a row for each tap.
  Matrix taps_of(Matrix all, Index filter) const {
    return {all.data + filter * all.row_stride, image.taps, image.channels, image.channels};
  }

  Matrix reordered(const float* weights) const {
    const Matrix all = patch_weights_staging.matrix(filters, depth);
    for (Index filter = 0; filter < filters; ++filter) {
      unit().copy({weights + filter * depth, image.taps, image.channels, 1, image.taps},
                  taps_of(all, filter));
    }
    return all;
  }

  /// Calls `use(first pixel, room for patches)` for blocks of these images' output pixels.
  template <class Use>
  void for_blocks(Index images, Index most, const Use& use) const {
    const Index pixels = images * image.out_height * image.out_width;
    const Index block = even_width(pixels, most, 2);
    for (Index first = 0; first < pixels; first += block) {
      use(first, patches_staging.matrix(std::min(block, pixels - first), depth));
    }
  }

  /// So many stay in the cache, or else repay reading the weights.
  Index pixels_at_once() const { return std::clamp<Index>(32'768 / depth, 60, 240); }

  /// Calls `visit(in a patch, in the images, floats)` for each row of taps that lies on an image.
  template <class T, class Visit>
  void for_each_run(Rows<T> images, Index first, Matrix patches, const Visit& visit) const {
    Index x = first % image.out_width;
    Index y = first / image.out_width % image.out_height;
    Index number = first / image.out_width / image.out_height;
    for (Index patch = 0; patch < patches.rows; ++patch) {
      const TapRange rows = image.rows_at(y);
      const TapRange columns = image.columns_at(x);
      for (Index row = rows.first; row < rows.end && columns.first < columns.end; ++row) {
        const Index line = rows.origin + row * image.window.dilation.height;
        visit(
            patches.data + patch * patches.row_stride +
                (row * image.window.kernel.width + columns.first) * image.channels,
            &images(number, (line * image.width + columns.origin + columns.first) * image.channels),
            (columns.end - columns.first) * image.channels);
      }
      if (++x == image.out_width) {
        x = 0;
        y = y + 1 == image.out_height ? 0 : y + 1;
        number += y == 0 ? 1 : 0;
      }
    }
  }

  void gather(ConstTensor images, Index first, Matrix patches) const {
    // Only the gaps between the runs are cleared.
    float* done = patches.data;
    for_each_run(images, first, patches, [&done](float* to, const float* from, Index count) {
      std::fill(done, to, 0.0F);
      done = std::copy_n(from, count, to);
    });
    std::fill(done, patches.data + patches.rows * patches.row_stride, 0.0F);
  }
};

void convolve_patches(const Convolution& convolution, ConstTensor input, const float* packed,
                      const float* bias, Tensor output) {
  const Patches patches(convolution);
  patches.for_blocks(input.rows, patches.pixels_at_once(), [&](Index first, Matrix block) {
    patches.gather(input, first, block);
    patches.for_forward(packed).multiply(
        block, 0, matrix(with_width(output, patches.filters)).row_range(first, block.rows),
        {bias, block.rows, patches.filters, 0});
  });
}

template <class Weights>
void patches_input_gradient(const Convolution& convolution, ConstTensor output_gradient,
                            const float* packed, Tensor input_gradient) {
  const Patches patches(convolution);
  const ConstMatrix slopes = matrix(with_width(output_gradient, patches.filters));
  std::ranges::fill(input_gradient.all(), 0.0F);
  patches.for_blocks(input_gradient.rows, patches.pixels_at_once(), [&](Index first, Matrix block) {
    patches.for_backward<Weights>(packed).multiply(slopes.row_range(first, block.rows), 0, block);
    patches.for_each_run(input_gradient, first, block, [](float* from, float* to, Index count) {
      add_matrix({from, 1, count, count}, {to, 1, count, count});
    });
  });
}

template <void (*multiply)(const Product&)>
void patches_weight_gradient(const Convolution& convolution, ConstTensor input,
                             ConstTensor output_gradient, float* weight_gradient) {
  if (input.rows == 0) {
    return;
  }
  const Patches patches(convolution);
  const ConstMatrix slopes = matrix(with_width(output_gradient, patches.filters));
  const Matrix sums = patch_weights_staging.matrix(patches.filters, patches.depth);
  patches.for_blocks(input.rows, int16::longest_stretch, [&](Index first, Matrix block) {
    patches.gather(input, first, block);
    multiply({slopes.row_range(first, block.rows).transposed(), block, sums,
              first == 0 ? ConstMatrix{} : sums});
  });
  const Index taps = patches.image.taps;
  float* const turned = patch_filter_staging.room_for(patches.depth);
  for (Index filter = 0; filter < patches.filters; ++filter) {
    unit().copy(patches.taps_of(sums, filter).transposed(),
                {turned, patches.image.channels, taps, taps});
    add_matrix({turned, 1, patches.depth, patches.depth},
               {weight_gradient + filter * patches.depth, 1, patches.depth, patches.depth});
  }
}

template <class Weights, void (*multiply)(const Product&)>
constexpr BackwardMethod backward_on_patches{
    [](const Convolution& convolution) {
      return Patches(convolution).for_backward<Weights>(nullptr).size();
    },
    [](const Convolution& convolution, const float* weights, float* packed) {
      const Patches patches(convolution);
      patches.for_backward<Weights>(packed).fill(patches.reordered(weights));
    },
    patches_input_gradient<Weights>, patches_weight_gradient<multiply>};

}  // namespace

bool repays_f32_patches(const Convolution& convolution) {
  constexpr Index least_width = 64;
  const Window& window = convolution.window;
  return convolution.precision != Precision::bf16 && convolution.groups == 1 &&
         window.dilation.width == 1 && window.stride != Pair{1, 1} &&
         std::min(convolution.input.last(), convolution.filters) >= least_width;
}

bool repays_patches(const Convolution& convolution) {
  const Patches patches(convolution);
  return convolution.groups == 1 && convolution.window.dilation.width == 1 &&
         precision_for(convolution.precision, patches.depth, patches.filters) == Precision::int16;
}

const ForwardMethod patches_forward{
    [](const Convolution& convolution) { return Patches(convolution).for_forward(nullptr).size(); },
    [](const Convolution& convolution, const float* weights, float* packed) {
      const Patches patches(convolution);
      patches.for_forward(packed).fill(patches.reordered(weights).transposed());
    },
    convolve_patches};

const BackwardMethod patches_backward = backward_on_patches<RoundedMatrix, multiply_int16>;
const BackwardMethod f32_patches_backward = backward_on_patches<Panels, multiply_chains>;

}  // namespace netkiln::kernels
