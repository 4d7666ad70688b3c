#pragma once

#include <vector>

#include "engine/plan.hpp"

namespace netkiln {

/// The layers whose tensors the optimizer changes, as positions of nodes. A shared tensor belongs
/// to the first layer that uses it.
std::vector<int> learning_layers(const Model& model);

// Each of these has an L2 norm for every node, over all the tensors that it learns.

/// Of the last step that measured them, before any clipping.
std::vector<double> gradient_norms(const Model& model, const Plan& plan);
std::vector<double> weight_norms(const Model& model);

/// The weights that a model learns, as they were at one moment.
class WeightCopy {
 public:
  explicit WeightCopy(const Model& model);

  const std::vector<double>& norms() const { return norms_; }
  /// How far those of a model with the same layers are from them.
  std::vector<double> distances(const Model& model) const;

 private:
  std::vector<std::vector<float>> values_;
  std::vector<double> norms_;
};

}  // namespace netkiln
