#include <netkiln/plugin.hpp>

using netkiln::Index;

// A layer with a parameter. netkiln trains it, saves it as <layer>.weight, and loads it again.
struct Prelu : netkiln::Layer {
  float slope = 0.25F;

  static void describe(netkiln::Spec<Prelu>& spec) {
    spec.summary("A leaky relu that learns a slope for each channel.");
    spec.option("slope", &Prelu::slope, "What the slopes start from.");
  }

  netkiln::Shape setup(netkiln::LayerSetup& setup) override {
    setup.parameters.push_back({.name = "weight", .shape = {setup.input().last()}, .value = slope});
    return setup.input();
  }

  void forward(const netkiln::Pass& pass) const override {
    const auto slopes = pass.parameters[0];
    const auto x = pass.input();
    for (Index i = 0; i < x.size(); ++i) {
      pass.output[i] = x[i] > 0 ? x[i] : slopes[i % std::ssize(slopes)] * x[i];
    }
  }

  // Input gradients are set, and parameter gradients are added to.
  void backward(const netkiln::Pass& pass) const override {
    const auto slopes = pass.parameters[0];
    const auto x = pass.input();
    const auto dy = pass.output_gradient;
    for (Index i = 0; i < x.size(); ++i) {
      const Index channel = i % std::ssize(slopes);
      pass.input_gradient()[i] = x[i] > 0 ? dy[i] : slopes[channel] * dy[i];
      pass.parameter_gradients[0][channel] += x[i] > 0 ? 0 : x[i] * dy[i];
    }
  }
};

NETKILN_PLUGIN(registry) { registry.add<Prelu>("prelu"); }
