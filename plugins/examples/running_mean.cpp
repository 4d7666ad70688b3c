#include <netkiln/plugin.hpp>
#include <numeric>

using netkiln::Index;

// A layer that reads lengths. Each step becomes the mean of the steps so far, so it suits rows that
// differ in length, models of the next token, and `generate`.
struct RunningMean : netkiln::Layer {
  Index most_steps = 0;

  static void describe(netkiln::Spec<RunningMean>& spec) {
    spec.summary("Gives each step the mean of the sequence up to it.");
  }

  // Its tensors then have a row for each step, and no padding.
  netkiln::Sees sees() const override { return netkiln::Sees::sequences; }

  netkiln::Shape setup(netkiln::LayerSetup& setup) override {
    most_steps = setup.sequence()[0];
    setup.scratch = setup.sequence().last();
    // It does not see ahead, and can go on from the sums that it has kept.
    setup.is_causal = true;
    setup.kept = setup.scratch;
    return setup.sequence();
  }

  void forward(const netkiln::Pass& pass) const override {
    const std::span<float> sums = pass.kept.empty() ? pass.scratch : pass.kept;
    for (Index number = 0; number < pass.sequences.count; ++number) {
      const auto x = pass.sequences.of(pass.input(), number);
      const auto y = pass.sequences.of(pass.output, number);
      for (Index step = 0; step < x.rows; ++step) {
        const Index count = pass.past + step + 1;
        for (Index channel = 0; channel < x.width; ++channel) {
          sums[channel] = x(step, channel) + (count == 1 ? 0 : sums[channel]);
          y(step, channel) = sums[channel] / static_cast<float>(count);
        }
      }
    }
  }

  void backward(const netkiln::Pass& pass) const override {
    for (Index number = 0; number < pass.sequences.count; ++number) {
      const auto dy = pass.sequences.of(pass.output_gradient, number);
      const auto dx = pass.sequences.of(pass.input_gradient(), number);
      for (Index step = dy.rows - 1; step >= 0; --step) {
        for (Index channel = 0; channel < dy.width; ++channel) {
          const float later = step + 1 < dy.rows ? dx(step + 1, channel) : 0;
          dx(step, channel) = later + dy(step, channel) / static_cast<float>(step + 1);
        }
      }
    }
  }

  // Optional, for `netkiln export`. There rows are padded, which matters only to a layer that sees
  // ahead: it would start from node.padded_with(node.input(), most_steps, 0).
  bool export_onnx(netkiln::OnnxNode& node) const override {
    std::vector<float> counts(most_steps);
    std::iota(counts.begin(), counts.end(), 1.0F);
    const std::string sums = node.add("CumSum", {node.input(), node.integers({1})});
    node.add("Div", {sums, node.constant({most_steps, 1}, counts)});
    return true;
  }
};

NETKILN_PLUGIN(registry) { registry.add<RunningMean>("running_mean"); }
