#pragma once

#include <netkiln/layer.hpp>

#include "probe/guarded.hpp"

namespace netkiln::probe {

/// A layer that has been set up, and a batch for it.
struct Subject {
  std::unique_ptr<Layer> layer;
  LayerSetup setup = {};
  Shape shape = {};
  Index rows = 0;
  std::vector<Values> inputs = {};
  std::vector<Values> parameters = {};
  Values output_gradient = {};
};

/// Sets the layer up and draws its values. Throws InputError if it refuses these inputs.
Subject make_subject(const Choice<Layer>& layer, const std::vector<Shape>& inputs, Index rows,
                     Index outputs_needed = 0);

/// Normal numbers that depend on `purpose` alone.
Values random_values(Index count, std::string_view purpose, Index number = 0);

}  // namespace netkiln::probe
