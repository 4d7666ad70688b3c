#include "train/batches.hpp"

#include <numeric>

namespace netkiln {

std::vector<std::unique_ptr<Transform>> make_transforms(const Network& network) {
  const Model& model = network.model;
  std::vector<std::unique_ptr<Transform>> transforms;
  for (const Choice<Transform>& choice : network.experiment.training.augment) {
    transforms.push_back(choice.make());
    try {
      transforms.back()->setup(model.input_count() == 1 ? model.nodes()[0].shape
                                                        : network.encoding.input_shape);
    } catch (const InputError& error) {
      throw choice.locate(error, "transform '" + choice.type() + "': ");
    }
  }
  return transforms;
}

Batches::Batches(const Setup& setup)
    : setup_(setup),
      transforms_(make_transforms(setup.network)),
      order_(setup.data.train->rows()),
      targets_(setup.batch_rows * setup.network.encoding.targets.width),
      gather_([this](Index first_row, Tensor inputs, std::span<float> scratch) {
        gather(first_row, inputs, scratch);
      }) {
  const Experiment& experiment = setup.network.experiment;
  for (const Choice<Transform>& choice : experiment.training.augment) {
    transform_randoms_.push_back(
        Random(experiment.seed, "augment", choice.type()).fork(std::ssize(transform_randoms_)));
  }
  std::iota(order_.begin(), order_.end(), 0);
}

void Batches::order_epoch(Index epoch) {
  const Experiment& experiment = setup_.network.experiment;
  // The order within a batch changes only the rounding, so one batch of all rows is left alone.
  if (epoch != epoch_ && experiment.training.shuffle && setup_.batch_rows < std::ssize(order_)) {
    std::iota(order_.begin(), order_.end(), 0);
    Random(experiment.seed, "shuffle").fork(epoch).shuffle(order_);
  }
  epoch_ = epoch;
}

Batch Batches::at(Index step, double learning_rate) {
  order_epoch(step / setup_.steps_per_epoch);
  step_ = step;
  const Index first = step % setup_.steps_per_epoch * setup_.batch_rows;
  const Index rows = std::min(setup_.batch_rows, std::ssize(order_) - first);
  chosen_ = std::span(order_).subspan(first, rows);
  const Tensor targets{targets_.data(), rows, setup_.network.encoding.targets.width};
  setup_.data.train->gather_targets(chosen_, targets);
  return {rows, gather_, targets, step, learning_rate};
}

void Batches::gather(Index first_row, Tensor inputs, std::span<float> scratch) const {
  setup_.data.train->gather_inputs(chosen_.subspan(first_row, inputs.rows), inputs);
  for (std::size_t i = 0; i < transforms_.size(); ++i) {
    const Random random = transform_randoms_[i].fork(step_);
    for (Index row = 0; row < inputs.rows; ++row) {
      transforms_[i]->apply({inputs.row(row), scratch, random.fork(first_row + row)});
    }
  }
}

}  // namespace netkiln
