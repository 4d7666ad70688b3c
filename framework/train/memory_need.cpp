#include "train/memory_need.hpp"

#include <algorithm>

#include "engine/plan.hpp"
#include "train/batching.hpp"
#include "train/frozen_body.hpp"
#include "train/generation.hpp"
#include "train/optimizers.hpp"

namespace netkiln {
namespace {

/// Its code and its libraries, with the kernels that they generate.
constexpr double program_bytes = 32e6;

/// Whether a split is measured before the last step, and so beside the memory of the steps.
bool measures_meanwhile(const Setup& setup) {
  const Experiment& experiment = setup.experiment;
  const auto exists = [&setup](const std::string& name) {
    return setup.data.find(name) != nullptr;
  };
  return experiment.training.early_stopping || experiment.schedule.make()->watch() ||
         (std::ranges::any_of(experiment.logging.evaluate_on, exists) &&
          experiment.logging.evaluate_every.steps(setup.steps_per_epoch) <= setup.total_steps);
}

double weights_with_copies(const Setup& setup) {
  const TrainingSection& training = setup.experiment.training;
  const Model& model = setup.network.model;
  const int copies = (training.early_stopping ? 1 : 0) +
                     (training.average_weights || training.average_decay ? 1 : 0) +
                     (setup.experiment.logging.layers ? 1 : 0);
  double floats = 0;
  for (const Parameter& parameter : model.parameters()) {
    floats += static_cast<double>(parameter.spec.shape.size()) *
              (model.is_borrowed(parameter) ? 1 : 1 + copies);
  }
  return floats * sizeof(float);
}

/// A language model's run ends by writing a sample, for which its linear maps are packed.
double writing_bytes(const Network& network) {
  double bytes = 0;
  for (const Node& node : network.model.nodes()) {
    bytes += node.setup.maps_positions ? node.weight_bytes() : 0;
  }
  return is_language_model(network) ? bytes : 0;
}

}  // namespace

double peak_memory(const Setup& setup) {
  const Model& model = setup.network.model;
  const Optimizers optimizers(setup);
  const Batching batching = training_batching(setup);
  const Batching measured = measuring_batching(setup.network);
  const double steps = Plan::bytes(model, setup.batch_rows, optimizers.rule(), batching);
  const double state =
      Updater::bytes(model, Partition(model, setup.batch_rows, true, batching), optimizers.rule());
  const double measuring = Plan::bytes(model, evaluation_rows(model, measured), {}, measured);
  double bytes = program_bytes + weights_with_copies(setup) +
                 std::max(steps + (measures_meanwhile(setup) ? measuring : 0),
                          state + measuring + writing_bytes(setup.network));
  if (setup.experiment.logging.layers) {
    bytes += Plan::bytes(model, evaluation_rows(model), {});
  }
  for (const InputSource& source : setup.network.sources) {
    bytes += source.body ? source.body->bytes() : 0;
  }
  return bytes;
}

}  // namespace netkiln
