#include <algorithm>
#include <cmath>
#include <netkiln/layer.hpp>
#include <netkiln/normalization.hpp>
#include <netkiln/onnx.hpp>

#include "channel_loops.hpp"

namespace netkiln {
namespace {

/// Statistics cover the whole batch, of which a call sees a few rows, and oneDNN's primitive cannot
/// be split that way. Given the moments, it is slower than a loop and writes past the cache.
struct BatchNormLayer : Layer {
  enum Parameter { weight, bias, running_mean, running_var };

  float momentum = 0.1F;
  float epsilon = 1e-5F;
  Shape shape;
  Index channels = 0;
  Index strip = 0;

  static void describe(Spec<BatchNormLayer>& spec) {
    spec.summary("Standardizes each channel over the batch, then applies a weight and a bias.");
    spec.option("momentum", &BatchNormLayer::momentum,
                "Each batch's weight in the running statistics, which evaluation uses.")
        .at_least(0)
        .at_most(1);
    spec.option("epsilon", &BatchNormLayer::epsilon, "Added to the variance.").above(0);
  }

  Sees sees() const override { return Sees::steps; }

  Shape setup(LayerSetup& setup) override {
    shape = setup.input();
    if (shape.rank() > 2 && !shape.is_image()) {
      throw InputError(
          "it needs a flat row, a sequence or an image, but its input is " + shape.text(),
          "flatten the input, or reshape it to height×width×channels");
    }
    channels = shape.last();
    strip = channel_loops::strip_width(channels);
    setup.parameters = {{.name = "weight", .shape = {channels}, .value = 1},
                        {.name = "bias", .shape = {channels}},
                        {.name = "running_mean", .shape = {channels}, .learned = false},
                        {.name = "running_var", .shape = {channels}, .value = 1, .learned = false}};
    setup.flops = 6.0 * static_cast<double>(shape.size());
    setup.batch_sums = Shape{2, channels}.size();
    setup.update_reads_rows = false;
    setup.scratch = Shape{5, strip}.size();
    setup.in_place = true;
    setup.backward_reads_output = false;
    setup.skips_unwanted_gradients = true;
    return shape;
  }

  /// How many values of each channel the batch has.
  double count(const Pass& pass) const {
    const Index pixels = shape.size() / channels;
    return static_cast<double>(pass.batch_rows * pixels);
  }

  /// A single value has no spread, so such a batch uses the running statistics too.
  bool uses_batch(const Pass& pass) const {
    return pass.training && !pass.frozen && count(pass) > 1;
  }

  std::span<float> scratch(const Pass& pass, Index part) const {
    return pass.scratch.subspan(part * strip, channels);
  }

  /// A strip of `values`, in a part of the scratch that they may be in already.
  const float* in_strip(const Pass& pass, Index part, std::span<const float> values) const {
    const std::span<float> room = pass.scratch.subspan(part * strip, strip);
    if (values.data() != room.data()) {
      std::ranges::copy(values, room.begin());
    }
    return channel_loops::repeated(room, channels).data();
  }

  /// In doubles, the difference of squares keeps the digits that the floats had.
  static std::pair<double, double> mean_and_variance(std::span<const double> sums, Index channel,
                                                     double share) {
    const double mean = sums[channel] * share;
    return {mean, std::max(sums[sums.size() / 2 + channel] * share - mean * mean, 0.0)};
  }

  Moments moments(const Pass& pass) const {
    if (!uses_batch(pass)) {
      return {pass.parameters[running_mean], pass.parameters[running_var]};
    }
    const Moments batch{scratch(pass, 0), scratch(pass, 1)};
    for_each_index(channels, [batch, sums = pass.sums, share = 1 / count(pass)](Index c) {
      batch.mean[c] = static_cast<float>(mean_and_variance(sums, c, share).first);
      batch.variance[c] = static_cast<float>(mean_and_variance(sums, c, share).second);
    });
    return batch;
  }

  std::span<const float> scales(const Pass& pass, const Moments& used) const {
    const std::span<float> scale = scratch(pass, 2);
    for_each_index(channels, [=, gain = pass.parameters[weight], floor = epsilon](Index c) {
      scale[c] = gain[c] / std::sqrt(used.variance[c] + floor);
    });
    return scale;
  }

  void sum_forward(const Pass& pass, std::span<double> sums) const override {
    const ConstTensor x = pass.input();
    channel_loops::sum_channels(
        x.size(), sums, [x](Index i, Index /*c*/) { return double{x[i]}; },
        [x](Index i, Index /*c*/) { return double{x[i]} * x[i]; });
  }

  void forward(const Pass& pass) const override {
    const Moments used = moments(pass);
    channel_loops::set_each(pass.output.all(), strip,
                            [x = pass.input(), mean = in_strip(pass, 0, used.mean),
                             scale = in_strip(pass, 2, scales(pass, used)),
                             shift = in_strip(pass, 3, pass.parameters[bias])](Index i, Index c) {
                              return (x[i] - mean[c]) * scale[c] + shift[c];
                            });
  }

  void sum_backward(const Pass& pass, std::span<double> sums) const override {
    const ConstTensor x = pass.input();
    const ConstTensor dy = pass.output_gradient;
    const float* mean = in_strip(pass, 0, moments(pass).mean);
    channel_loops::sum_channels(
        x.size(), sums, [dy](Index i, Index /*c*/) { return dy[i]; },
        [x, dy, mean](Index i, Index c) { return dy[i] * (x[i] - mean[c]); });
  }

  void backward(const Pass& pass) const override {
    const Moments used = moments(pass);
    // The sums are the whole batch's parameter gradients already, so only its first rows add them.
    if (!pass.parameter_gradients.empty() && !pass.gradient_sums.empty() && pass.first_row == 0) {
      for (Index c = 0; c < channels; ++c) {
        pass.parameter_gradients[bias][c] += static_cast<float>(pass.gradient_sums[c]);
        pass.parameter_gradients[weight][c] += static_cast<float>(
            pass.gradient_sums[channels + c] / std::sqrt(used.variance[c] + epsilon));
      }
    }
    if (!pass.input_gradient().empty()) {
      backward_to_input(pass, used);
    }
  }

  /// dx = (dy - offset - (x - mean) × slope) × scale. Running statistics leave only the scale.
  void backward_to_input(const Pass& pass, const Moments& used) const {
    const std::span<float> offset = scratch(pass, 3);
    const std::span<float> slope = scratch(pass, 4);
    std::ranges::fill(offset, 0.0F);
    std::ranges::fill(slope, 0.0F);
    if (uses_batch(pass)) {
      for_each_index(channels, [=, sums = pass.gradient_sums, share = 1 / count(pass),
                                floor = epsilon](Index c) {
        offset[c] = static_cast<float>(sums[c] * share);
        slope[c] =
            static_cast<float>(sums[sums.size() / 2 + c] * share) / (used.variance[c] + floor);
      });
    }
    channel_loops::set_each(
        pass.input_gradient().all(), strip,
        [x = pass.input(), dy = pass.output_gradient, mean = in_strip(pass, 0, used.mean),
         scale = in_strip(pass, 2, scales(pass, used)), offset = in_strip(pass, 3, offset),
         slope = in_strip(pass, 4, slope)](Index i, Index c) {
          return (dy[i] - offset[c] - (x[i] - mean[c]) * slope[c]) * scale[c];
        });
  }

  void update_state(const Pass& pass) const override {
    if (!uses_batch(pass)) {
      return;
    }
    const double values = count(pass);
    const auto blend = [&](float& running, double batch) {
      running = static_cast<float>(running + momentum * (batch - running));
    };
    for (Index c = 0; c < channels; ++c) {
      const auto [mean, variance] = mean_and_variance(pass.sums, c, 1 / values);
      blend(pass.parameters[running_mean][c], mean);
      blend(pass.parameters[running_var][c], variance * values / (values - 1));
    }
  }

  bool export_onnx(OnnxNode& node) const override {
    const bool is_sequence = shape.rank() == 2;
    const std::string output =
        node.add("BatchNormalization",
                 {is_sequence ? node.transposed(node.input(), {0, 2, 1}) : node.input(),
                  node.parameter(weight), node.parameter(bias), node.parameter(running_mean),
                  node.parameter(running_var)},
                 {{"epsilon", epsilon}});
    if (is_sequence) {
      node.transposed(output, {0, 2, 1});
    }
    return true;
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(layers_batch_norm, registry) {
  registry.add<netkiln::BatchNormLayer>("batch_norm");
}
