#include <cmath>
#include <netkiln/optimizer.hpp>
#include <netkiln/vectorize.hpp>

namespace netkiln {
namespace {

struct RmspropOptimizer : Optimizer {
  double alpha = 0.99;
  float epsilon = 1e-8F;
  float momentum = 0;

  RmspropOptimizer() { learning_rate = 0.01; }

  static void describe(Spec<RmspropOptimizer>& spec) {
    spec.summary("Divides each gradient by its running root mean square.");
    describe_rates(spec);
    spec.option("alpha", &RmspropOptimizer::alpha, "The decay rate of the running mean square.")
        .at_least(0)
        .below(1);
    spec.option("epsilon", &RmspropOptimizer::epsilon, "Added to its root before dividing.")
        .above(0);
    spec.option("momentum", &RmspropOptimizer::momentum,
                "The fraction of the last step that carries on.")
        .at_least(0)
        .below(1);
  }

  int state_count() const override { return momentum > 0 ? 2 : 1; }
  bool elementwise() const override { return true; }

  void update(const Update& update) const override {
    float* const weights = update.weights.data();
    const auto rate = static_cast<float>(update.learning_rate);
    const auto scaled_slope = [weights, gradient = update.gradient.data(),
                               squares = update.state[0].data(),
                               decay = static_cast<float>(weight_decay),
                               gain = static_cast<float>(1 - alpha), floor = epsilon](Index i) {
      const float slope = gradient[i] + decay * weights[i];
      squares[i] += gain * (slope * slope - squares[i]);
      return slope / (std::sqrt(squares[i]) + floor);
    };
    if (momentum == 0) {
      for_each_index(update.size(), [=](Index i) { weights[i] -= rate * scaled_slope(i); });
      return;
    }
    for_each_index(update.size(),
                   [=, velocity = update.state[1].data(), carry = momentum](Index i) {
                     velocity[i] = carry * velocity[i] + scaled_slope(i);
                     weights[i] -= rate * velocity[i];
                   });
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(optimizers_rmsprop, registry) {
  registry.add<netkiln::RmspropOptimizer>("rmsprop");
}
