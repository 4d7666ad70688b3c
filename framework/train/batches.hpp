#pragma once

#include <memory>
#include <vector>

#include "engine/plan.hpp"
#include "train/setup.hpp"

namespace netkiln {

/// The experiment's `augment` list, set up for its rows. Throws InputError.
std::vector<std::unique_ptr<Transform>> make_transforms(const Network& network);

/// The training batches. Each is a function of its step alone, so there is no state to save.
class Batches {
 public:
  explicit Batches(const Setup& setup);
  Batches(const Batches&) = delete;
  Batches& operator=(const Batches&) = delete;

  /// Valid until the next call.
  Batch at(Index step, double learning_rate);

 private:
  void order_epoch(Index epoch);
  void gather(Index first_row, Tensor inputs, std::span<float> scratch) const;

  const Setup& setup_;
  std::vector<std::unique_ptr<Transform>> transforms_;
  std::vector<Random> transform_randoms_;
  std::vector<Index> order_;
  Index epoch_ = -1;
  Index step_ = 0;
  std::span<const Index> chosen_;
  Buffer targets_;
  Gather gather_;
};

}  // namespace netkiln
