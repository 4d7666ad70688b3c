#pragma once

#include <vector>

#include "train/callback.hpp"

namespace netkiln {

/// The mean of a model's tensors over the steps so far, in which later steps count for more.
class WeightAverage : public Callback {
 public:
  /// By `average_weights`, step t counts as t (t + 1) … (t + power - 1). By `average_decay`, each
  /// counts as that share of the next.
  WeightAverage(const Model& model, const TrainingSection& training);

  void after_step(Training& training, std::vector<Record>& records) override;
  void swap_weights() override;
  std::vector<NamedTensor> tensors() const override { return means_; }

 private:
  /// What the latest step counts for, among so many.
  float latest_share(Index steps) const;

  Index power_;
  std::optional<double> decay_;
  std::vector<NamedTensor> current_;
  std::vector<NamedTensor> means_;
  std::vector<Buffer> storage_;
};

}  // namespace netkiln
