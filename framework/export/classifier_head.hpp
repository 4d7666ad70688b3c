#pragma once

#include "config/pretrained/pretrained_layer.hpp"
#include "train/network.hpp"

namespace netkiln {

/// A network's last layers, as a head of the pretrained model's own library.
struct ClassifierHead {
  std::string architecture;
  /// By that library's names. Its outputs are calibrated scores, or numbers in their own units.
  std::map<std::string, StoredTensor> tensors = {};
  std::vector<std::string> labels = {};
  /// As transformers names it.
  std::string problem_type = {};
};

/// Empty unless one of the family's `classifiers` computes just what follows the layer.
std::optional<ClassifierHead> classifier_head(const Network& network, const std::string& name,
                                              const PretrainedLayer& layer);

}  // namespace netkiln
