#include "train/weight_average.hpp"

#include <algorithm>
#include <netkiln/vectorize.hpp>

#include "train/training.hpp"

namespace netkiln {

WeightAverage::WeightAverage(const Model& model, Index power)
    : power_(power), current_(model.tensors()) {
  for (const NamedTensor& tensor : current_) {
    const std::span<float> mean = storage_.emplace_back(tensor.shape.size()).all();
    std::ranges::copy(tensor.values, mean.begin());
    means_.push_back({"average/" + tensor.name, tensor.shape, mean});
  }
}

void WeightAverage::after_step(Training& training, std::vector<Record>& /*records*/) {
  const auto share = static_cast<float>(power_ + 1) / static_cast<float>(training.step() + power_);
  for (std::size_t number = 0; number < means_.size(); ++number) {
    const std::span<float> mean = means_[number].values;
    for_each_index(std::ssize(mean), [mean, share, latest = current_[number].values](Index i) {
      mean[i] += share * (latest[i] - mean[i]);
    });
  }
}

void WeightAverage::swap_weights() {
  for (std::size_t number = 0; number < means_.size(); ++number) {
    std::ranges::swap_ranges(means_[number].values, current_[number].values);
  }
}

}  // namespace netkiln
