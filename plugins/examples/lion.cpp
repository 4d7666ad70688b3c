#include <netkiln/plugin.hpp>

using netkiln::Index;

// An optimizer with state, in vector lanes.
struct Lion : netkiln::Optimizer {
  float beta1 = 0.9F;
  float beta2 = 0.99F;

  Lion() { learning_rate = 0.0001; }

  static void describe(netkiln::Spec<Lion>& spec) {
    spec.summary("Moves every weight equally far, by the sign of its smoothed gradient.");
    describe_rates(spec);
    spec.option("beta1", &Lion::beta1, "The momentum's share of a step.").at_least(0).below(1);
    spec.option("beta2", &Lion::beta2, "How much of the momentum is kept.").at_least(0).below(1);
  }

  int state_count() const override { return 1; }
  bool elementwise() const override { return true; }

  void update(const netkiln::Update& update) const override {
    const auto rate = static_cast<float>(update.learning_rate);
    const auto kept = static_cast<float>(1 - update.learning_rate * weight_decay);
    const auto weights = update.weights;
    const auto gradient = update.gradient;
    const auto momentum = update.state[0];
    netkiln::for_each_index(update.size(), [=, b1 = beta1, b2 = beta2](Index i) {
      const float smoothed = b1 * momentum[i] + (1 - b1) * gradient[i];
      weights[i] = kept * weights[i] - (smoothed > 0 ? rate : 0) + (smoothed < 0 ? rate : 0);
      momentum[i] = b2 * momentum[i] + (1 - b2) * gradient[i];
    });
  }
};

NETKILN_PLUGIN(registry) { registry.add<Lion>("lion"); }
