#include <netkiln/plugin.hpp>

using netkiln::Index;

struct TypeName : netkiln::Optimizer {
  float beta = 0.9F;

  TypeName() { learning_rate = 0.1; }

  static void describe(netkiln::Spec<TypeName>& spec) {
    spec.summary("Steps along a running mean of the gradient.");
    describe_rates(spec);
    spec.option("beta", &TypeName::beta, "How much of the mean each step keeps.")
        .at_least(0)
        .below(1);
  }

  // One value for each weight. It starts at zero, and checkpoints hold it.
  int state_count() const override { return 1; }
  // Return false if a weight's update needs others, as with a tensor's norm.
  bool elementwise() const override { return true; }

  void update(const netkiln::Update& update) const override {
    const auto rate = static_cast<float>(update.learning_rate);
    const auto decay = static_cast<float>(weight_decay);
    const std::span<float> mean = update.state[0];
    for (Index i = 0; i < update.size(); ++i) {
      mean[i] = beta * mean[i] + (1 - beta) * (update.gradient[i] + decay * update.weights[i]);
      update.weights[i] -= rate * mean[i];
    }
  }
};

NETKILN_PLUGIN(registry) { registry.add<TypeName>("type_name"); }
