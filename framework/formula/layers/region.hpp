#pragma once

#include <netkiln/layer.hpp>

#include "formula/graph/axis_trace.hpp"

namespace netkiln::formula {

/// The part of a formula that one node of the model computes.
struct Region {
  Graph graph;
  /// Of the node's inputs and of its output: the batch, any uneven steps, and fixed sizes.
  std::vector<Extents> input_shapes;
  Extents output_shape;
  /// With their whole names, in the order of their operations' numbers.
  std::vector<ParameterSpec> parameters;

  /// Operations, by the numbers of the node's inputs and of the states.
  std::vector<int> inputs;
  std::vector<int> states;
  /// The output, and then each state's next value.
  std::vector<int> results;

  /// Every input and state, and all that the results are computed from.
  std::vector<int> order(const std::function<bool(int)>& is_leaf = {}) const;
  /// The floats that this operation has in one row, at its longest.
  Index size_of(int id) const { return product_of(graph[id].shape).at(graph.most); }
};

inline bool is_uneven(const Extents& shape) { return shape.size() > 1 && !shape[1].is_fixed(); }

/// The sizes at which a region is computed.
struct Sizes {
  std::vector<Index> unknowns;
  bool training = false;
  /// If it is cut into blocks along a traced axis, how many of that axis' `count` a block has.
  Index units = 0;
  Extent count = 1;

  /// Makes an operation's shape fixed, and what it knows of sizes or of training a constant.
  void fix(Op& op, const AxisTrace& trace = {}) const;
};

/// Whether some step of the result, along its second axis, may depend on a later step of an input
/// for which `carries` holds. Known values count, so that a causal mask is seen for what it is.
bool may_look_ahead(const Region& region, const std::vector<bool>& carries);

}  // namespace netkiln::formula
