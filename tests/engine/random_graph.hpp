#pragma once

#include <netkiln/shape.hpp>
#include <string>

#include "support/trained.hpp"

namespace netkiln::test {

struct RandomGraph {
  Shape input;
  /// The sections `model` and `heads`.
  std::string model;
  /// Beside a class for each row, the heads may learn a number, and a class for each pixel.
  bool has_amount;
  Shape mask;

  PreparedData data(Index rows, Index validation_rows = 0) const;
};

/// A valid model with branches, blocks, frozen and shared layers, dropout and normalization. A
/// smooth one has no kinks, so finite differences hold everywhere.
RandomGraph random_graph(Index seed, bool smooth);

}  // namespace netkiln::test
