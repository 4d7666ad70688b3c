#pragma once

#include <algorithm>
#include <netkiln/convolution.hpp>
#include <netkiln/layout.hpp>
#include <netkiln/projection.hpp>

namespace netkiln {

/// A 1×1 convolution as a matmul of pixels and weights, which needs no packing. With a stride, the
/// pixels that it meets are copied to Pass::scratch.
class PointwiseConvolution {
 public:
  PointwiseConvolution(const Convolution& whole, const Pass& pass)
      : whole_(whole),
        pass_(pass),
        projection_{whole.input.last(), whole.filters, 0, whole.has_bias ? 1 : -1},
        pixels_(whole.output().size() / whole.filters) {
    // It counts only where Pass::rounded is not empty.
    projection_.rounded = 0;
  }

  /// For narrower ones, oneDNN's kernels are as fast.
  static bool suits(const Convolution& whole) {
    constexpr Index least_width = 64;
    const Window& window = whole.window;
    return window.kernel == Pair{1, 1} && window.before == Pair{} && window.after == Pair{} &&
           whole.groups == 1 && std::min(whole.input.last(), whole.filters) >= least_width;
  }

  static void declare_needs(const Convolution& whole, LayerSetup& setup) {
    const Index pixels = whole.output().size() / whole.filters;
    setup.packed = 0;
    setup.scratch = is_strided(whole) ? images_at_once(pixels) * pixels * whole.input.last() : 0;
    Projection{whole.input.last(), whole.filters}.round_in(setup);
  }

  void pack() const { projection_.pack(pass_); }

  void forward() const {
    for_blocks([&](Index first, Index count) {
      projection_.forward(pass_, inputs(first, count), outputs(pass_.output, first, count),
                          {0, whole_.filters});
    });
  }

  void backward() const {
    for_blocks([&](Index first, Index count) {
      const Tensor images = pass_.input_gradient().slice(first, count);
      const Tensor pixels =
          is_strided(whole_) ? room(count) : with_width(images, projection_.inputs);
      projection_.backward(pass_, outputs(pass_.output_gradient, first, count), matrix(pixels),
                           {0, pixels.width});
      if (is_strided(whole_)) {
        std::ranges::fill(images.all(), 0.0F);
        for_met_pixels(images, [&](Index number, float* pixel) {
          std::ranges::copy(pixels.row(number), pixel);
        });
      }
    });
  }

  void set_gradient(Projection::Columns filters, std::span<float> gradient) const {
    for_blocks([&](Index first, Index count) {
      (first == 0 ? matmul : matmul_add)(
          outputs(pass_.output_gradient, first, count)
              .column_range(filters.first, filters.count)
              .transposed(),
          inputs(first, count), matrix(gradient, filters.count, projection_.inputs),
          gradient_precision_for(pass_.precision, projection_.inputs, projection_.outputs,
                                 count * pixels_));
    });
  }

 private:
  static bool is_strided(const Convolution& whole) { return whole.window.stride != Pair{1, 1}; }
  static Index images_at_once(Index pixels) { return std::max<Index>(256 / pixels, 1); }

  template <class Use>
  void for_blocks(const Use& use) const {
    const Index most = is_strided(whole_) ? images_at_once(pixels_) : pass_.rows;
    for (Index first = 0; first < pass_.rows; first += most) {
      use(first, std::min(most, pass_.rows - first));
    }
  }

  template <class T, class Visit>
  void for_met_pixels(Rows<T> images, const Visit& visit) const {
    const auto [down, across] = whole_.window.stride;
    Index number = 0;
    for (Index image = 0; image < images.rows; ++image) {
      for (Index y = 0; y < whole_.input[0]; y += down) {
        for (Index x = 0; x < whole_.input[1]; x += across) {
          visit(number++, &images(image, (y * whole_.input[1] + x) * projection_.inputs));
        }
      }
    }
  }

  Tensor room(Index images) const {
    return {pass_.scratch.data(), images * pixels_, projection_.inputs};
  }

  ConstMatrix inputs(Index first, Index count) const {
    const ConstTensor images = pass_.input().slice(first, count);
    if (!is_strided(whole_)) {
      return matrix(with_width(images, projection_.inputs), pass_.stamp);
    }
    const Tensor pixels = room(count);
    for_met_pixels(images, [&](Index number, const float* pixel) {
      std::copy_n(pixel, pixels.width, &pixels(number, 0));
    });
    return matrix(pixels);
  }

  template <class T>
  MatrixView<T> outputs(Rows<T> images, Index first, Index count) const {
    return matrix(with_width(images.slice(first, count), whole_.filters));
  }

  const Convolution& whole_;
  const Pass& pass_;
  Projection projection_;
  Index pixels_;
};

}  // namespace netkiln
