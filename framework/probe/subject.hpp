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
  /// Running totals of the rows that the layer sees in its inputs and its output. One that sees
  /// sequences gets them in different lengths.
  std::vector<Index> totals = {0};
  std::vector<Index> output_totals = {0};
  std::vector<Values> inputs = {};
  std::vector<Values> parameters = {};
  Values output_gradient = {};

  Sequences sequences() const { return {rows, 0, totals[1], totals.data()}; }
  Sequences output_sequences() const { return {rows, 0, output_totals[1], output_totals.data()}; }
  /// Of one of those rows.
  Shape input_row(std::size_t number) const;
  Shape output_row() const;
};

/// Sets the layer up and draws its values. Throws InputError if it refuses these inputs.
Subject make_subject(const Choice<Layer>& layer, const std::vector<Shape>& inputs, Index rows,
                     Index outputs_needed = 0, Index vocabulary = 0, bool is_generating = false);

/// Normal numbers that depend on `purpose` alone.
Values random_values(Index count, std::string_view purpose, Index number = 0);

}  // namespace netkiln::probe
