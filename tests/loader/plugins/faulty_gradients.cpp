// Layers and a loss that are each wrong, or unusual, in one way.
#include <netkiln/plugin.hpp>
#include <stdexcept>

using netkiln::Index;

struct WrongSlope {
  static void describe(netkiln::Spec<WrongSlope>& spec) { spec.summary("Forgets a factor of 2."); }
  float value(float x) const { return x * x; }
  float derivative(float x) const { return x; }
};

struct StraightThrough {
  static constexpr bool surrogate_gradient = true;
  static void describe(netkiln::Spec<StraightThrough>& spec) { spec.summary("The sign."); }
  float value(float x) const { return x < 0 ? -1 : 1; }
  float derivative(float /*x*/) const { return 1; }
};

/// No usual shape suits it, and its option cannot be guessed.
struct Picky : netkiln::Layer {
  std::string gradient;

  static void describe(netkiln::Spec<Picky>& spec) {
    spec.summary("Scales 37 values.");
    spec.option("gradient", &Picky::gradient, "'right' or anything else.").required();
  }
  netkiln::Shape setup(netkiln::LayerSetup& setup) override {
    if (setup.input() != netkiln::Shape{37}) {
      throw netkiln::InputError("it needs 37 values");
    }
    setup.parameters.push_back({.name = "scale", .shape = {1}, .value = 1});
    return setup.input();
  }
  void forward(const netkiln::Pass& pass) const override {
    for (Index i = 0; i < pass.output.size(); ++i) {
      pass.output[i] = pass.parameters[0][0] * pass.input()[i];
    }
  }
  void backward(const netkiln::Pass& pass) const override {
    for (Index i = 0; i < pass.output.size(); ++i) {
      const float dy = pass.output_gradient[i];
      pass.input_gradient()[i] = pass.parameters[0][0] * dy;
      pass.parameter_gradients[0][0] += gradient == "right" ? pass.input()[i] * dy : dy;
    }
  }
};

/// Throws on a batch of 23 rows, which only a test's own training has.
struct Thrower : netkiln::Layer {
  static void describe(netkiln::Spec<Thrower>& spec) { spec.summary("Gives up."); }
  netkiln::Shape setup(netkiln::LayerSetup& setup) override { return setup.input(); }
  void forward(const netkiln::Pass& pass) const override {
    if (pass.training && pass.batch_rows == 23 && ++*calls > 3) {
      throw std::runtime_error("out of patience");
    }
    netkiln::copy_rows(pass.input(), pass.output);
  }
  void backward(const netkiln::Pass& pass) const override {
    netkiln::copy_rows(pass.output_gradient, pass.input_gradient());
  }
  std::shared_ptr<int> calls = std::make_shared<int>(0);
};

struct Squeamish {
  static void describe(netkiln::Spec<Squeamish>& spec) { spec.summary("Refuses large values."); }
  float value(float x) const { return x < 100 ? x : throw std::range_error("too large for me"); }
  float derivative(float /*x*/) const { return 1; }
};

struct UphillLoss : netkiln::Loss {
  static void describe(netkiln::Spec<UphillLoss>& spec) { spec.summary("Has the wrong sign."); }
  netkiln::TargetKind reads(Index /*width*/) const override { return netkiln::TargetKind::numbers; }
  Index setup(const netkiln::Targets& targets) override { return targets.width; }
  double evaluate(const netkiln::LossPass& pass) const override {
    double sum = 0;
    for (Index i = 0; i < pass.outputs.size(); ++i) {
      const float error = pass.outputs[i] - pass.targets[i];
      sum += error * error;
      pass.gradient[i] = -2 * pass.scale * error;
    }
    return sum;
  }
};

NETKILN_PLUGIN(registry) {
  registry.add<WrongSlope>("wrong_slope");
  registry.add<StraightThrough>("straight_through");
  registry.add<Picky>("picky");
  registry.add<Thrower>("thrower");
  registry.add<Squeamish>("squeamish");
  registry.add<UphillLoss>("uphill");
}
