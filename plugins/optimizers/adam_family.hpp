#pragma once

#include <cmath>
#include <netkiln/optimizer.hpp>
#include <netkiln/portable.hpp>
#include <netkiln/vectorize.hpp>

namespace netkiln {

/// Adam and AdamW, which differ only in how weights decay.
struct AdamFamily : Optimizer {
  double beta1 = 0.9;
  double beta2 = 0.999;
  float epsilon = 1e-8F;

  template <class T>
  static void describe_moments(Spec<T>& spec) {
    describe_rates(spec);
    spec.option("beta1", &T::beta1, "The decay rate of the gradient's running mean.")
        .at_least(0)
        .below(1);
    spec.option("beta2", &T::beta2, "The decay rate of its running mean square.")
        .at_least(0)
        .below(1);
    spec.option("epsilon", &T::epsilon, "Added to the root mean square before dividing.").above(0);
  }

  int state_count() const override { return 2; }
  bool elementwise() const override { return true; }

 protected:
  /// Adds `decay` times the weight to its gradient, and keeps `kept` times the weight.
  void step(const Update& update, float decay, float kept) const {
    float* const weights = update.weights.data();
    const float* const gradient = update.gradient.data();
    float* const means = update.state[0].data();
    float* const squares = update.state[1].data();
    const auto steps = static_cast<double>(update.step);
    // Both bias corrections are folded into the rate and epsilon, which leaves one division.
    const double root_correction = std::sqrt(1 - portable::pow(beta2, steps));
    const auto rate = static_cast<float>(update.learning_rate * root_correction /
                                         (1 - portable::pow(beta1, steps)));
    const auto floor = static_cast<float>(epsilon * root_correction);
    const auto mean_gain = static_cast<float>(1 - beta1);
    const auto square_gain = static_cast<float>(1 - beta2);
    for_each_index(update.size(), [=](Index i) {
      const float weight = weights[i];
      const float slope = gradient[i] + decay * weight;
      const float mean = means[i] + mean_gain * (slope - means[i]);
      const float square = squares[i] + square_gain * (slope * slope - squares[i]);
      means[i] = mean;
      squares[i] = square;
      weights[i] = kept * weight - rate * mean / (std::sqrt(square) + floor);
    });
  }
};

}  // namespace netkiln
