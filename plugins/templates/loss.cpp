#include <cmath>
#include <netkiln/plugin.hpp>

using netkiln::Index;

struct TypeName : netkiln::Loss {
  float width = 1.0F;

  static void describe(netkiln::Spec<TypeName>& spec) {
    spec.summary("A smooth absolute error: sqrt(width^2 + error^2) - width.");
    spec.option("width", &TypeName::width, "Errors below this count as squares.").above(0);
  }

  netkiln::TargetKind reads(Index /*width*/) const override { return netkiln::TargetKind::numbers; }

  // Returns how many outputs a row needs.
  Index setup(const netkiln::Targets& targets) override { return targets.width; }

  // Returns the sum of these rows' losses, and sets its gradient times pass.scale.
  double evaluate(const netkiln::LossPass& pass) const override {
    const auto outputs = static_cast<float>(pass.outputs.width);
    double sum = 0;
    for (Index i = 0; i < pass.outputs.size(); ++i) {
      const float error = pass.outputs[i] - pass.targets[i];
      const float length = std::sqrt(width * width + error * error);
      sum += (length - width) / outputs;
      pass.gradient[i] = pass.scale * error / length / outputs;
    }
    return sum;
  }
};

NETKILN_PLUGIN(registry) { registry.add<TypeName>("type_name"); }
