#include <netkiln/plugin.hpp>

using netkiln::Index;

// A layer with a parameter. netkiln trains it, saves it as <layer>.weight, and loads it again.
struct Prelu : netkiln::Layer {
  float slope = 0.25F;
  bool on_images = false;

  static void describe(netkiln::Spec<Prelu>& spec) {
    spec.summary("A leaky relu that learns a slope for each channel.");
    spec.option("slope", &Prelu::slope, "What the slopes start from.");
  }

  // It treats each step of a sequence by itself, and so can take rows that differ in length.
  netkiln::Sees sees() const override { return netkiln::Sees::steps; }

  netkiln::Shape setup(netkiln::LayerSetup& setup) override {
    setup.parameters.push_back({.name = "weight", .shape = {setup.input().last()}, .value = slope});
    on_images = setup.input().is_image();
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

  // Optional, for `netkiln export`. ONNX has an image's channels first, and PRelu wants them last.
  bool export_onnx(netkiln::OnnxNode& node) const override {
    const std::string x = on_images ? node.channels_last(node.input()) : node.input();
    const std::string y = node.add("PRelu", {x, node.parameter(0)});
    if (on_images) {
      node.channels_first(y);
    }
    return true;
  }
};

NETKILN_PLUGIN(registry) { registry.add<Prelu>("prelu"); }
