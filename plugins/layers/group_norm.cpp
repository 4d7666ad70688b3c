#include <cmath>
#include <netkiln/layer.hpp>
#include <netkiln/onnx.hpp>
#include <numeric>

#include "channel_loops.hpp"

namespace netkiln {
namespace {

/// oneDNN 2 has no such primitive, and a group's values do not lie together for its layer norm.
struct GroupNormLayer : Layer {
  enum Parameter { weight, bias };
  /// The strips of the scratch, each with a value for every channel.
  enum Strip { means, scales, offsets, slopes, strip_count };

  Index groups = 1;
  float epsilon = 1e-5F;
  Shape shape;
  Index channels = 0;
  Index group_width = 0;
  Index strip = 0;
  /// Of one value in its group's mean.
  double share = 0;

  static void describe(Spec<GroupNormLayer>& spec) {
    spec.summary(
        "Standardizes each group of a row's channels, then applies a weight and a bias to each "
        "channel.");
    spec.option("groups", &GroupNormLayer::groups, "How many groups; it must divide the channels.")
        .required()
        .at_least(1);
    spec.option("epsilon", &GroupNormLayer::epsilon, "Added to the variance.").above(0);
  }

  Shape setup(LayerSetup& setup) override {
    shape = setup.input();
    channels = shape.last();
    if (shape.rank() > 2 && !shape.is_image()) {
      throw InputError(
          "it needs a flat row, a sequence or an image, but its input is " + shape.text(),
          "reshape it to height×width×channels");
    }
    if (channels % groups != 0 || shape.size() == groups) {
      throw InputError::in_option(
          "groups",
          "its input is " + shape.text() + ", which " + std::to_string(groups) +
              " groups do not divide into equal parts of several values",
          "choose a smaller number that divides the " + std::to_string(channels) + " channels");
    }
    group_width = channels / groups;
    share = static_cast<double>(groups) / static_cast<double>(shape.size());
    strip = std::min(channel_loops::strip_width(channels), shape.size());
    setup.parameters = {{.name = "weight", .shape = {channels}, .value = 1},
                        {.name = "bias", .shape = {channels}}};
    setup.flops = 7.0 * static_cast<double>(shape.size());
    // Each group's mean, and then the inverse of each one's deviation.
    setup.saved_per_row = 2 * groups;
    setup.scratch = Shape{strip_count, strip}.size();
    setup.backward_reads_output = false;
    return shape;
  }

  /// A strip of `value(channel, group)`.
  template <class Value>
  const float* fill(const Pass& pass, Strip part, Value value) const {
    const std::span<float> room = pass.scratch.subspan(part * strip, strip);
    for (Index group = 0, c = 0; group < groups; ++group) {
      for (const Index end = c + group_width; c < end; ++c) {
        room[c] = value(c, group);
      }
    }
    return channel_loops::repeated(room, channels).data();
  }

  const float* fill_means(const Pass& pass, Index row) const {
    return fill(pass, means, [&](Index /*c*/, Index group) { return pass.saved(row, group); });
  }

  const float* fill_scales(const Pass& pass, Index row) const {
    return fill(pass, scales, [&](Index c, Index group) {
      return pass.parameters[weight][c] * pass.saved(row, groups + group);
    });
  }

  /// Each channel's sum of `first` over a row, and then each one's of `second`.
  template <class First, class Second>
  std::span<double> channel_sums(First first, Second second) const {
    thread_local std::vector<double> sums;
    sums.assign(2 * channels, 0);
    channel_loops::sum_channels(shape.size(), sums, first, second);
    return sums;
  }

  double group_mean(std::span<const double> sums, Index group) const {
    const std::span<const double> own = sums.subspan(group * group_width, group_width);
    return share * std::accumulate(own.begin(), own.end(), 0.0);
  }

  void forward(const Pass& pass) const override {
    const float* shift =
        fill(pass, offsets, [&](Index c, Index /*group*/) { return pass.parameters[bias][c]; });
    for (Index row = 0; row < pass.rows; ++row) {
      const float* x = &pass.input()(row, 0);
      const std::span<double> sums =
          channel_sums([x](Index i, Index /*c*/) { return double{x[i]}; },
                       [x](Index i, Index /*c*/) { return double{x[i]} * x[i]; });
      for (Index group = 0; group < groups; ++group) {
        const double mean = group_mean(sums, group);
        const double variance = std::max(group_mean(sums, groups + group) - mean * mean, 0.0);
        pass.saved(row, group) = static_cast<float>(mean);
        pass.saved(row, groups + group) = static_cast<float>(1 / std::sqrt(variance + epsilon));
      }
      channel_loops::set_each(
          pass.output.row(row), strip,
          [x, shift, mean = fill_means(pass, row), scale = fill_scales(pass, row)](
              Index i, Index c) { return (x[i] - mean[c]) * scale[c] + shift[c]; });
    }
  }

  void backward(const Pass& pass) const override {
    for (Index row = 0; row < pass.rows; ++row) {
      const float* x = &pass.input()(row, 0);
      const float* dy = &pass.output_gradient(row, 0);
      const float* mean = fill_means(pass, row);
      const std::span<const float> inverse = pass.saved.row(row).subspan(groups);
      const std::span<double> sums =
          channel_sums([dy](Index i, Index /*c*/) { return dy[i]; },
                       [x, dy, mean](Index i, Index c) { return dy[i] * (x[i] - mean[c]); });
      for (Index c = 0; c < channels; ++c) {
        const double by_weight = sums[channels + c] * inverse[c / group_width];
        pass.parameter_gradients[bias][c] += static_cast<float>(sums[c]);
        pass.parameter_gradients[weight][c] += static_cast<float>(by_weight);
        sums[c] *= pass.parameters[weight][c];
        sums[channels + c] = by_weight * pass.parameters[weight][c];
      }
      // No group's mean overwrites a sum that a later group needs.
      for (Index group = 0; group < 2 * groups; ++group) {
        sums[group] = group_mean(sums, group) * inverse[group % groups];
      }
      const float* offset = fill(
          pass, offsets, [&](Index /*c*/, Index group) { return static_cast<float>(sums[group]); });
      const float* slope = fill(pass, slopes, [&](Index /*c*/, Index group) {
        return static_cast<float>(sums[groups + group] * inverse[group]);
      });
      channel_loops::set_each(pass.input_gradient().row(row), strip,
                              [=, scale = fill_scales(pass, row)](Index i, Index c) {
                                return dy[i] * scale[c] - offset[c] - (x[i] - mean[c]) * slope[c];
                              });
    }
  }

  /// Opset 17 has no such operator, but standardizes each channel of batch × channels × values.
  bool export_onnx(OnnxNode& node) const override {
    const auto turned = [&](const std::string& rows) {
      return shape.rank() == 2
                 ? node.add("Transpose", {rows}, {{"perm", std::vector<Index>{0, 2, 1}}})
                 : rows;
    };
    const auto for_channels = [&](Parameter parameter) {
      std::vector<Index> extents(shape.rank(), 1);
      extents[0] = channels;
      return node.add("Reshape", {node.parameter(parameter), node.integers(extents)});
    };
    const std::string input = turned(node.input());
    const std::string grouped =
        node.add("Reshape", {input, node.integers({-1, groups, shape.size() / groups})});
    const std::string standard =
        node.add("InstanceNormalization",
                 {grouped, node.constant({groups}, std::vector(groups, 1.0F)),
                  node.constant({groups}, std::vector(groups, 0.0F))},
                 {{"epsilon", epsilon}});
    std::vector<Index> extents{-1, channels};
    extents.insert(extents.end(), shape.dims.begin(), shape.dims.end() - 1);
    const std::string whole = node.reshaped(standard, extents);
    const std::string scaled = node.add("Mul", {whole, for_channels(weight)});
    turned(node.add("Add", {scaled, for_channels(bias)}));
    return true;
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(layers_group_norm, registry) {
  registry.add<netkiln::GroupNormLayer>("group_norm");
}
