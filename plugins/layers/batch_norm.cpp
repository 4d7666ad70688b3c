#include <algorithm>
#include <cmath>
#include <netkiln/layout.hpp>
#include <netkiln/normalization.hpp>
#include <netkiln/onnx.hpp>
#include <netkiln/vectorize.hpp>

namespace netkiln {
namespace {

/// For each column, adds `first(row, column)` and `second(row, column)` over the rows to the two
/// halves of `sums`. Four rows at once spare most of the loads and stores of the totals.
template <class First, class Second>
void sum_columns(Index rows, std::span<double> sums, First first, Second second) {
  vectorized([=] {
    const Index width = std::ssize(sums) / 2;
    double* firsts = sums.data();
    double* seconds = firsts + width;
    Index r = 0;
    for (; r + 4 <= rows; r += 4) {
#pragma omp simd
      for (Index c = 0; c < width; ++c) {
        firsts[c] += (first(r, c) + first(r + 1, c)) + (first(r + 2, c) + first(r + 3, c));
        seconds[c] += (second(r, c) + second(r + 1, c)) + (second(r + 2, c) + second(r + 3, c));
      }
    }
    for (; r < rows; ++r) {
#pragma omp simd
      for (Index c = 0; c < width; ++c) {
        firsts[c] += first(r, c);
        seconds[c] += second(r, c);
      }
    }
  });
}

template <class Formula>
void set_each(Tensor target, Formula formula) {
  vectorized([=] {
    const Formula local = formula;
    for (Index r = 0; r < target.rows; ++r) {
      const std::span<float> row = target.row(r);
#pragma omp simd
      for (Index c = 0; c < std::ssize(row); ++c) {
        row[c] = local(r, c);
      }
    }
  });
}

/// Statistics cover the whole batch, of which a call sees a few rows, and oneDNN's primitive cannot
/// be split that way. Given the moments, it is slower than a loop and writes past the cache.
struct BatchNormLayer : Layer {
  enum Parameter { weight, bias, running_mean, running_var };

  float momentum = 0.1F;
  float epsilon = 1e-5F;
  Shape shape;
  Index channels = 0;

  static void describe(Spec<BatchNormLayer>& spec) {
    spec.summary("Standardizes each channel over the batch, then applies a weight and a bias.");
    spec.option("momentum", &BatchNormLayer::momentum,
                "Each batch's share in the running statistics, which evaluation uses.")
        .at_least(0)
        .at_most(1);
    spec.option("epsilon", &BatchNormLayer::epsilon, "Added to the variance.").above(0);
  }

  Shape setup(LayerSetup& setup) override {
    shape = setup.input();
    if (shape.rank() != 1 && !shape.is_image()) {
      throw InputError("it needs a flat row or an image, but its input is " + shape.text(),
                       "flatten the input, or reshape it to height×width×channels");
    }
    channels = shape.last();
    setup.parameters = {{.name = "weight", .shape = {channels}, .value = 1},
                        {.name = "bias", .shape = {channels}},
                        {.name = "running_mean", .shape = {channels}, .learned = false},
                        {.name = "running_var", .shape = {channels}, .value = 1, .learned = false}};
    setup.flops = 6.0 * static_cast<double>(shape.size());
    setup.batch_sums = Shape{2, channels}.size();
    setup.scratch = Shape{5, channels}.size();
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
    return pass.scratch.subspan(part * channels, channels);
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
    const ConstTensor x = with_width(pass.input(), channels);
    sum_columns(
        x.rows, sums, [x](Index r, Index c) { return double{x(r, c)}; },
        [x](Index r, Index c) { return double{x(r, c)} * x(r, c); });
  }

  void forward(const Pass& pass) const override {
    const Moments used = moments(pass);
    set_each(with_width(pass.output, channels),
             [x = with_width(pass.input(), channels), mean = used.mean, scale = scales(pass, used),
              shift = pass.parameters[bias]](Index r, Index c) {
               return (x(r, c) - mean[c]) * scale[c] + shift[c];
             });
  }

  void sum_backward(const Pass& pass, std::span<double> sums) const override {
    const ConstTensor x = with_width(pass.input(), channels);
    const ConstTensor dy = with_width(pass.output_gradient, channels);
    const float* mean = moments(pass).mean.data();
    sum_columns(
        x.rows, sums, [dy](Index r, Index c) { return dy(r, c); },
        [x, dy, mean](Index r, Index c) { return dy(r, c) * (x(r, c) - mean[c]); });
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
    set_each(
        with_width(pass.input_gradient(), channels),
        [=, x = with_width(pass.input(), channels), dy = with_width(pass.output_gradient, channels),
         scale = scales(pass, used)](Index r, Index c) {
          return (dy(r, c) - offset[c] - (x(r, c) - used.mean[c]) * slope[c]) * scale[c];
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
    node.add("BatchNormalization",
             {node.input(), node.parameter(weight), node.parameter(bias),
              node.parameter(running_mean), node.parameter(running_var)},
             {{"epsilon", epsilon}});
    return true;
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(layers_batch_norm, registry) {
  registry.add<netkiln::BatchNormLayer>("batch_norm");
}
