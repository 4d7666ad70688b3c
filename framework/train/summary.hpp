#pragma once

#include <string>
#include <vector>

#include "train/setup.hpp"

namespace netkiln {

/// An input or a layer, as people read it.
struct LayerSummary {
  std::string name;
  std::string type;
  /// Its shape.
  std::string output;
  Index parameters = 0;
  /// Of one row's forward pass.
  Index flops = 0;
};

std::vector<LayerSummary> summarize_layers(const Network& network);

/// A table of each layer's shape, parameters and FLOPs, then the steps, memory and threads.
std::string describe_setup(const Setup& setup);
/// The table alone.
std::string describe_model(const Network& network);

}  // namespace netkiln
