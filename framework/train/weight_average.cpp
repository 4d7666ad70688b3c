#include "train/weight_average.hpp"

#include <algorithm>
#include <netkiln/portable.hpp>
#include <netkiln/vectorize.hpp>

#include "formula/language/progress.hpp"
#include "train/training.hpp"

namespace netkiln {

WeightAverage::WeightAverage(const Model& model, const TrainingSection& training)
    : power_(training.average_weights.value_or(0)),
      decay_(training.average_decay),
      current_(model.tensors()) {
  for (const NamedTensor& tensor : current_) {
    const std::span<float> mean = storage_.emplace_back(tensor.shape.size()).all();
    std::ranges::copy(tensor.values, mean.begin());
    means_.push_back({"average/" + tensor.name, tensor.shape, mean});
  }
}

float WeightAverage::latest_share(Index steps) const {
  if (decay_) {
    return static_cast<float>((1 - *decay_) /
                              (1 - portable::pow(*decay_, static_cast<double>(steps))));
  }
  return static_cast<float>(power_ + 1) / static_cast<float>(steps + power_);
}

void WeightAverage::after_step(Training& training, std::vector<Record>& /*records*/) {
  const float usual_share = latest_share(training.step());
  for (std::size_t number = 0; number < means_.size(); ++number) {
    const float share = current_[number].name == formula::progress_name ? 1 : usual_share;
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
