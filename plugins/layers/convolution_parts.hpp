#pragma once

#include <algorithm>
#include <netkiln/convolution.hpp>
#include <netkiln/layout.hpp>
#include <netkiln/projection.hpp>

namespace netkiln {

/// A convolution's passes for some of its filters or channels, on a whole batch. Each is a narrower
/// convolution, whose share of the images and of the weights is copied to Pass::scratch.
class ConvolutionParts {
 public:
  using Columns = Projection::Columns;

  ConvolutionParts(const Convolution& whole, const Pass& pass)
      : whole_(whole.in(pass)), pass_(pass) {
    whole_.images = pass.rows;
  }

  /// Of about 128 filters or channels each, since each transforms or copies all the images again.
  static int count(Index width) { return Projection::slice_count(width / 2); }

  static Index scratch_size(const Convolution& whole) {
    Convolution batched = whole;
    batched.images = many_images;
    Index weights = 0;
    for (const Convolution& each : {whole, batched}) {
      if (gains_from_many_images(whole)) {
        const Convolution back = for_backward(each, widest(whole.input.last()));
        weights = std::max({weights, packed_size(for_forward(each, widest(whole.filters))),
                            packed_size(back) + back.weight_shape().size()});
      }
    }
    return image_room(whole) + weights + line;
  }

  void forward(Columns filters) const {
    const Convolution part = for_forward(whole_, filters.count);
    const Index each = whole_.weight_shape().size() / whole_.filters;
    pack_weights(part, pass_.parameters[0].subspan(filters.first * each, filters.count * each),
                 weight_room());
    const std::span<const float> bias =
        part.has_bias ? pass_.parameters[1].subspan(filters.first, filters.count)
                      : std::span<float>();
    for_blocks(part.output().size(), [&](Index first, Tensor block) {
      convolve(part, pass_.input().slice(first, block.rows), weight_room(), bias, block);
      copy_columns(with_width(block, filters.count), 0,
                   with_width(pass_.output.slice(first, block.rows), whole_.filters), filters.first,
                   filters.count);
    });
  }

  void backward(Columns channels) const {
    const Convolution part = for_backward(whole_, channels.count);
    const Index all = whole_.input.last();
    const Index taps = whole_.window.kernel.height * whole_.window.kernel.width;
    const std::span<float> weights = weight_room().last(part.weight_shape().size());
    copy_columns({pass_.parameters[0].data(), whole_.filters, all * taps}, channels.first * taps,
                 {weights.data(), whole_.filters, channels.count * taps}, 0, channels.count * taps);
    pack_weights(part, weights, weight_room());
    for_blocks(part.input.size(), [&](Index first, Tensor block) {
      convolve_backward(part, pass_.output_gradient.slice(first, block.rows), weight_room(), block);
      copy_columns(with_width(block, channels.count), 0,
                   with_width(pass_.input_gradient().slice(first, block.rows), all), channels.first,
                   channels.count);
    });
  }

  void add_gradient(Columns filters, std::span<float> gradient) const {
    const Convolution part = for_forward(whole_, filters.count);
    for_blocks(part.output().size(), [&](Index first, Tensor block) {
      copy_columns(with_width(pass_.output_gradient.slice(first, block.rows), whole_.filters),
                   filters.first, with_width(block, filters.count), 0, filters.count);
      add_weight_gradient(part, pass_.input().slice(first, block.rows), block, gradient);
    });
  }

 private:
  static constexpr Index many_images = 1 << 20;
  static constexpr Index line = 16;

  static Index widest(Index width) { return (width / count(width) / line + 2) * line; }

  /// A tile of a shared weight may have all the filters, and one image of those must fit.
  static Index image_room(const Convolution& whole) {
    constexpr Index in_cache = 1 << 19;
    return (std::max({in_cache, whole.input.size(), whole.output().size()}) / line + 1) * line;
  }

  static Convolution for_forward(Convolution convolution, Index filters) {
    convolution.has_backward = false;
    convolution.filters = filters;
    return convolution;
  }
  static Convolution for_backward(Convolution convolution, Index channels) {
    convolution.has_forward = false;
    convolution.input.dims.back() = channels;
    return convolution;
  }

  static void copy_columns(ConstTensor from, Index first, Tensor to, Index place, Index count) {
    for (Index row = 0; row < from.rows; ++row) {
      std::copy_n(&from(row, first), count, &to(row, place));
    }
  }

  std::span<float> weight_room() const { return pass_.scratch.subspan(image_room(whole_)); }

  /// Calls `use(first, block)` with room for as many images of this width as fit.
  template <class Use>
  void for_blocks(Index width, const Use& use) const {
    const Index most = image_room(whole_) / width;
    for (Index first = 0; first < pass_.rows; first += most) {
      use(first, Tensor{pass_.scratch.data(), std::min(most, pass_.rows - first), width});
    }
  }

  Convolution whole_;
  const Pass& pass_;
};

}  // namespace netkiln
