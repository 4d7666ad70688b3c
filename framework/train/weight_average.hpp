#pragma once

#include <vector>

#include "train/callback.hpp"

namespace netkiln {

/// The mean of a model's tensors over the steps so far, in which later steps count for more.
class WeightAverage : public Callback {
 public:
  /// Step t counts as t (t + 1) … (t + power - 1).
  WeightAverage(const Model& model, Index power);

  void after_step(Training& training, std::vector<Record>& records) override;
  void swap_weights() override;
  std::vector<NamedTensor> tensors() const override { return means_; }

 private:
  Index power_;
  std::vector<NamedTensor> current_;
  std::vector<NamedTensor> means_;
  std::vector<Buffer> storage_;
};

}  // namespace netkiln
