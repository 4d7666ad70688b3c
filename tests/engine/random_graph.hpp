#pragma once

#include <netkiln/shape.hpp>
#include <string>

namespace netkiln::test {

struct RandomGraph {
  Shape input;
  /// The `model` section.
  std::string model;
};

/// A valid model with branches, blocks, frozen layers, dropout and batch normalization. A smooth
/// one has no kinks, so finite differences hold everywhere.
RandomGraph random_graph(Index seed, bool smooth);

}  // namespace netkiln::test
