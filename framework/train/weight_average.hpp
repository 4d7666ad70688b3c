#pragma once

#include <vector>

#include "engine/model.hpp"

namespace netkiln {

/// The mean of a model's tensors over the steps so far, in which later steps count for more.
class WeightAverage {
 public:
  /// Step t counts as t (t + 1) … (t + power - 1).
  WeightAverage(const Model& model, Index power);

  /// Takes the model's tensors in, after the update with this number from 1.
  void add(Index step);
  /// The model gets the mean, and this keeps the model's own tensors until the next call.
  void exchange();

  const std::vector<NamedTensor>& tensors() const { return means_; }

 private:
  Index power_;
  std::vector<NamedTensor> current_;
  std::vector<NamedTensor> means_;
  std::vector<Buffer> storage_;
};

}  // namespace netkiln
