#include <netkiln/optimizer.hpp>
#include <netkiln/vectorize.hpp>

namespace netkiln {
namespace {

struct SgdOptimizer : Optimizer {
  float momentum = 0;
  bool nesterov = false;

  static void describe(Spec<SgdOptimizer>& spec) {
    spec.summary("Stochastic gradient descent, with or without momentum.");
    describe_rates(spec);
    spec.option("momentum", &SgdOptimizer::momentum,
                "The fraction of the last step that carries on.")
        .at_least(0)
        .below(1);
    spec.option("nesterov", &SgdOptimizer::nesterov, "Use Nesterov's momentum, which looks ahead.");
  }

  void validate() const override {
    if (nesterov && momentum == 0) {
      throw InputError::in_option("nesterov", "'nesterov' does nothing without momentum",
                                  "add 'momentum: 0.9'");
    }
  }

  int state_count() const override { return momentum > 0 ? 1 : 0; }
  bool elementwise() const override { return true; }

  void update(const Update& update) const override {
    float* const weights = update.weights.data();
    const float* const gradient = update.gradient.data();
    const auto rate = static_cast<float>(update.learning_rate);
    const auto decay = static_cast<float>(weight_decay);
    if (momentum == 0) {
      for_each_index(update.size(),
                     [=](Index i) { weights[i] -= rate * (gradient[i] + decay * weights[i]); });
      return;
    }
    float* const velocity = update.state[0].data();
    const float carry = momentum;
    const float slope_rate = nesterov ? rate : 0;
    const float velocity_rate = nesterov ? rate * momentum : rate;
    for_each_index(update.size(), [=](Index i) {
      const float weight = weights[i];
      const float slope = gradient[i] + decay * weight;
      const float speed = carry * velocity[i] + slope;
      velocity[i] = speed;
      weights[i] = weight - (slope_rate * slope + velocity_rate * speed);
    });
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(optimizers_sgd, registry) { registry.add<netkiln::SgdOptimizer>("sgd"); }
