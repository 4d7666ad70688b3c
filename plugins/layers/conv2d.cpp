#include "convolution_layer.hpp"
#include "convolution_parts.hpp"
#include "pointwise_convolution.hpp"

namespace netkiln {
namespace {

struct Conv2dLayer : ConvolutionLayer<SlicedLayer> {
  static void describe(Spec<Conv2dLayer>& spec) {
    spec.summary("A 2D convolution over an image of height×width×channels.");
    describe_convolution(spec, "The step between positions.",
                         "Zeros on each side; `same` keeps the image's size.");
  }

  void validate() const override {
    if (!padding.word.empty() && stride != Pair{1, 1}) {
      throw InputError::in_option(
          "padding", "`same` keeps the image's size, so it needs a stride of 1",
          "give the padding as a number: " + std::to_string(window().after.height) +
              " suits this kernel");
    }
    check_groups_divide(filters.value, "filters");
  }

  Window window() const {
    Window result{kernel, stride, dilation, padding.value, padding.value};
    if (!padding.word.empty()) {
      result.pad_to_keep_size();
    }
    return result;
  }

  Shape setup(LayerSetup& setup) override {
    convolution = {setup.image(), output_channels(setup), groups, window(), bias};
    Shape output = convolution.output();
    declare_needs(setup, convolution.filters);
    is_pointwise_ = PointwiseConvolution::suits(convolution);
    // Each shard's own gradient of so many weights would cost more than reading the batch again.
    constexpr Index least_tiled_weights = 200'000;
    is_tiled_ = groups == 1 && convolution.filters >= least_cut &&
                convolution.weight_shape().size() >= least_tiled_weights;
    if (is_pointwise_) {
      PointwiseConvolution::declare_needs(convolution, setup);
    } else {
      Convolution forward_only = convolution;
      forward_only.has_backward = false;
      setup.packed_for_backward = setup.packed - packed_size(forward_only);
      setup.scratch = is_tiled_ ? ConvolutionParts::scratch_size(convolution) : 0;
    }
    return output;
  }

  Slicing slice(Index batch_rows, Index shard_rows) const override {
    constexpr Index images_that_repay_packing = 8;
    Slicing slicing;
    if (!is_tiled_) {
      return slicing;
    }
    const int count = ConvolutionParts::count(convolution.filters);
    for (int number = 0; number < count; ++number) {
      const auto [first, filters_of_tile] =
          Projection::columns_of(convolution.filters, {number, count});
      slicing.tiles.push_back({0, first * filter_size(), filters_of_tile * filter_size()});
    }
    if (bias) {
      slicing.tiles.push_back({1, 0, convolution.filters});
    }
    if (shard_rows < batch_rows && batch_rows >= images_that_repay_packing &&
        convolution.input.last() >= least_cut && gains_from_many_images(convolution)) {
      slicing.forward = count;
      slicing.backward = ConvolutionParts::count(convolution.input.last());
      slicing.packs_in_slices = true;
    }
    return slicing;
  }

  void pack(const Pass& pass) const override {
    if (is_pointwise_) {
      PointwiseConvolution(convolution, pass).pack();
    } else {
      pack_weights(convolution.in(pass), pass.parameters[0], pass.packed);
    }
  }

  void forward_slice(const Pass& pass, Slice slice) const override {
    if (is_pointwise_) {
      PointwiseConvolution(convolution, pass).forward();
    } else if (slice.count > 1) {
      ConvolutionParts(convolution, pass)
          .forward(Projection::columns_of(convolution.filters, slice));
    } else {
      const std::span<const float> addends = bias ? pass.parameters[1] : std::span<float>();
      convolve(convolution.in(pass), pass.input(), pass.packed, addends, pass.output);
    }
  }

  void backward_slice(const Pass& pass, Slice slice) const override {
    if (is_pointwise_) {
      PointwiseConvolution(convolution, pass).backward();
    } else if (slice.count > 1) {
      ConvolutionParts(convolution, pass)
          .backward(Projection::columns_of(convolution.input.last(), slice));
    } else {
      convolve_backward(convolution.in(pass), pass.output_gradient, pass.packed,
                        pass.input_gradient());
    }
  }

  void tile_gradient(const Pass& pass, const Tile& tile, std::span<float> gradient) const override {
    const Projection::Columns part{tile.first / filter_size(), tile.count / filter_size()};
    if (is_pointwise_ && tile.parameter == 0) {
      PointwiseConvolution(convolution, pass).set_gradient(part, gradient);
      return;
    }
    std::ranges::fill(gradient, 0.0F);
    if (tile.parameter == 1) {
      add_rows(matrix(with_width(pass.output_gradient, convolution.filters)), gradient);
    } else if (part.count < convolution.filters) {
      ConvolutionParts(convolution, pass).add_gradient(part, gradient);
    } else {
      add_weight_gradient(convolution.in(pass), pass.input(), pass.output_gradient, gradient);
    }
  }

  bool export_onnx(OnnxNode& node) const override {
    add_onnx_operator(node, "Conv");
    return true;
  }

 private:
  /// So many filters or channels give each of two parts a whole vector.
  static constexpr Index least_cut = 32;

  Index filter_size() const {
    return convolution.input.last() / groups * kernel.height * kernel.width;
  }

  bool is_pointwise_ = false;
  bool is_tiled_ = false;
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(layers_conv2d, registry) { registry.add<netkiln::Conv2dLayer>("conv2d"); }
