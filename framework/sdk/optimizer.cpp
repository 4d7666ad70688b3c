#include <netkiln/optimizer.hpp>

namespace netkiln {

void OptimizerGroup::describe(Spec<OptimizerGroup>& spec) {
  spec.option("match", &OptimizerGroup::match,
              "Names of tensors, such as `conv1.weight`, in which `*` is any text.")
      .required();
  spec.option("learning_rate", &OptimizerGroup::learning_rate,
              "In place of the optimizer's. The schedule changes it alike.")
      .at_least(0);
  spec.option("weight_decay", &OptimizerGroup::weight_decay, "In place of the optimizer's.")
      .at_least(0);
  spec.option("optimizer", &OptimizerGroup::optimizer,
              "An optimizer of another type for these tensors, with its own options and defaults.");
}

void OptimizerPlacement::describe(Spec<OptimizerPlacement>& spec) {
  spec.summary("The key that every optimizer takes.");
  spec.option(
      "groups", &OptimizerPlacement::groups,
      "Other rates, decays or optimizers for some tensors. The first group that matches applies.");
}

}  // namespace netkiln
