#pragma once

#include "kernels/convolutions/weights.hpp"

namespace netkiln::kernels {

/// Of the part of a run that a sparse product takes at once.
constexpr Index widest_sparse_run = 96;

/// In a padded image of one group's channels, a row of the kernel covers one run of floats; with
/// gaps between the taps, each tap does. The runs under neighbouring output pixels are the rows of
/// a matrix, rows that overlap, so each pass is a product and no patch need be copied.
struct Runs {
  explicit Runs(const Convolution& convolution);

  /// Room for a padded image, all zeros. A thread has one at a time.
  float* blank_image() const;
  /// Between one group's channels of an image and the inside of a padded one.
  void pad(const float* from, Index group, float* padded) const;
  void unpad(const float* padded, Index group, float* to) const;

  /// One group's part of an output or its gradient, with a row for each pixel.
  template <class T>
  MatrixView<T> outputs(Rows<T> tensor, Index number, Index group) const {
    return {&tensor(number, group * filters), image.out_height * image.out_width, filters,
            groups * filters};
  }

  /// The image is its own padded one.
  bool is_bare() const {
    return groups == 1 && image.padded_height == image.height && image.padded_width == image.width;
  }
  /// Every pixel is one run.
  bool is_pointwise() const {
    return is_bare() && image.taps == 1 && image.window.stride == Pair{1, 1};
  }

  /// Whether so many of these gradients are zeros that the sparse form is the faster.
  bool repays_skipping(ConstTensor output_gradient) const;

  Geometry image;
  Index groups;
  /// Of one group.
  Index channels, filters;
  /// In floats: of a run, and from one output pixel's to that of the next and of the one below.
  Index length, step, line;
  /// Where each run of the first output pixel starts. Valid until this thread makes another Runs.
  Stretches starts;
  /// All runs of a pixel together.
  Index depth;
};

// The parts of `direct_backward`. Its packed weights have a row for each filter.
Index direct_backward_floats(const Convolution& convolution);
void pack_direct_backward(const Convolution& convolution, const float* weights, float* packed);
void direct_input_gradient(const Convolution& convolution, ConstTensor output_gradient,
                           const float* packed, Tensor input_gradient);
void add_direct_weight_gradient(const Convolution& convolution, ConstTensor input,
                                ConstTensor output_gradient, float* weight_gradient);

}  // namespace netkiln::kernels
