#include <cmath>
#include <netkiln/optimizer.hpp>
#include <netkiln/vectorize.hpp>

namespace netkiln {
namespace {

struct AdagradOptimizer : Optimizer {
  float epsilon = 1e-10F;

  AdagradOptimizer() { learning_rate = 0.01; }

  static void describe(Spec<AdagradOptimizer>& spec) {
    spec.summary("Divides each gradient by the root of the sum of its squares so far.");
    describe_rates(spec);
    spec.option("epsilon", &AdagradOptimizer::epsilon, "Added to that root before dividing.")
        .above(0);
  }

  int state_count() const override { return 1; }
  bool elementwise() const override { return true; }

  void update(const Update& update) const override {
    float* const weights = update.weights.data();
    const float* const gradient = update.gradient.data();
    float* const squares = update.state[0].data();
    const auto rate = static_cast<float>(update.learning_rate);
    const auto decay = static_cast<float>(weight_decay);
    for_each_index(update.size(), [=, floor = epsilon](Index i) {
      const float slope = gradient[i] + decay * weights[i];
      squares[i] += slope * slope;
      weights[i] -= rate * slope / (std::sqrt(squares[i]) + floor);
    });
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(optimizers_adagrad, registry) {
  registry.add<netkiln::AdagradOptimizer>("adagrad");
}
