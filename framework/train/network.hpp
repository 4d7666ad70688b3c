#pragma once

#include <filesystem>

#include "data/split.hpp"
#include "train/head.hpp"

namespace netkiln {

class BatchStage;
class FrozenBody;

/// Where one input of the model comes from: an input of the encoding, from this value of its row
/// on.
struct InputSource {
  Index input;
  Index first = 0;
  /// If it is set, the model gets what this makes of those values.
  std::shared_ptr<FrozenBody> body = {};
};

/// A model with all that is needed to feed it and to read its outputs.
struct Network {
  std::string name;
  Index seed;
  /// Keeps alive what the layers and the heads were made by.
  std::shared_ptr<const Registry> registry;
  Encoding encoding;
  /// One for each of the model's inputs that is no field, and one for each of its wanted outputs.
  std::vector<InputSource> sources;
  std::vector<Head> heads;
  Model model;
  /// Null without one.
  std::shared_ptr<BatchStage> batch = {};
  /// The rows that are measured together, if that matters to the figures. Otherwise 0.
  Index measured_together = 0;

  /// The model, after those of its frozen bodies.
  std::vector<const Model*> models() const;
  Index parameter_count() const;
  /// `loss`, and then each head's figures, as a measurement has them.
  Entries<bool> higher_is_better() const;
  /// For each input of the encoding, whether one of these outputs of the model depends on it.
  std::vector<bool> inputs_behind(const std::vector<Index>& outputs) const;
};

/// The network for this encoding, checked against its losses and metrics. It has no weights yet.
/// An encoding with no inputs gets those of `model.inputs`, and with no targets nothing is judged.
/// The training rows tell how many indices an array holds, if the encoding does not yet. `bodies`
/// has one, or null, for each of the model's first inputs.
Network assemble_network(const Experiment& experiment, Encoding encoding,
                         const Split* training_rows = nullptr,
                         const std::vector<std::shared_ptr<FrozenBody>>& bodies = {});

/// The network with the weights, calibrations and thresholds of a run's model.safetensors.
Network restore_network(const Experiment& experiment, const Encoding& encoding,
                        const std::filesystem::path& weights);

/// Throws InputError, at the largest layer, if `bytes` is more than the machine has.
void require_memory(const Model& model, double bytes);

/// Rows in a batch of evaluation. The model alone decides it, so every command measures alike.
Index evaluation_rows(const Model& model);

/// The node whose values a head reads, past any that only rearrange or drop them.
const Node& scoring_node(const Model& model, Index head);

}  // namespace netkiln
