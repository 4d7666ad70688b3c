#pragma once

#include <netkiln/random.hpp>
#include <netkiln/registry.hpp>
#include <span>
#include <string_view>

namespace netkiln {

/// One tensor to update in PyTorch's layout, or a stretch of one if the optimizer is element-wise.
struct Update {
  std::span<float> weights;
  std::span<const float> gradient;
  /// As many spans as `state_count`, each as long as `weights`. They start at zero.
  std::span<const std::span<float>> state;
  /// As the schedule sets it for this step.
  double learning_rate;
  /// 1 for the first update.
  Index step;
  /// Those of the whole tensor.
  std::string_view name;
  const Shape& shape;

  Index size() const { return static_cast<Index>(weights.size()); }
};

struct Optimizer;

/// Tensors that learn at a rate, with a decay or by an optimizer of their own.
struct OptimizerGroup {
  std::vector<std::string> match;
  std::optional<double> learning_rate;
  std::optional<double> weight_decay;
  Choice<Optimizer> optimizer;

  static void describe(Spec<OptimizerGroup>& spec);
};

/// The key that every optimizer takes beside its own options.
struct OptimizerPlacement {
  std::vector<OptimizerGroup> groups;

  static void describe(Spec<OptimizerPlacement>& spec);
};

struct Optimizer : Component {
  static constexpr Kind kind = Kind::optimizer;

  double learning_rate = 0.001;
  double weight_decay = 0;

  /// Declares the two options that every optimizer takes. Set other defaults in a constructor.
  template <class T>
  static void describe_rates(Spec<T>& spec) {
    spec.option("learning_rate", &T::learning_rate,
                "The learning rate, which the schedule then scales.")
        .at_least(0);
    spec.option("weight_decay", &T::weight_decay, "The coefficient of the weight decay.")
        .at_least(0);
  }

  /// How many values it keeps for each weight. Checkpoints hold them.
  virtual int state_count() const { return 0; }
  /// Each weight's update needs no other weight, so tensors may be cut up among threads.
  virtual bool elementwise() const { return false; }
  /// Many threads call it at once, on different weights.
  virtual void update(const Update& update) const = 0;
};

}  // namespace netkiln
