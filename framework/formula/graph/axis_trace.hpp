#pragma once

#include "formula/graph/graph.hpp"

namespace netkiln::formula {

/// Where the rows of a batch, or the steps of a sequence, lie in a tensor.
struct AxisTrace {
  enum class State {
    /// It is the same for all of them.
    absent,
    /// Each has values of its own, which are computed from it alone and all in the same way.
    apart,
    mixed
  };

  State state = State::absent;
  int axis = 0;
  /// How many positions along that axis lie between one and the next.
  Extent stride = 1;

  bool is_apart() const { return state == State::apart; }
  bool is_mixed() const { return state == State::mixed; }
  bool operator==(const AxisTrace&) const = default;
};

/// Follows `count` rows or steps through the operations in `order`. They start as `axis` of every
/// tensor for which `is_source` holds, which by default are the inputs and the states.
std::map<int, AxisTrace> trace_axis(const Graph& graph, const std::vector<int>& order, int axis,
                                    const Extent& count,
                                    const std::function<bool(int)>& is_source = {});

}  // namespace netkiln::formula
