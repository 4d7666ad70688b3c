#pragma once

#include <functional>

#include "support/safetensors.hpp"
#include "support/team.hpp"

namespace netkiln {

/// What a team's leader has the others do. They decide nothing and write nothing.
struct Order {
  enum class Kind { report, take_state, step, give_state, measure, end };

  Kind kind = Kind::end;
  bool measures_gradients = false;
  /// The step, or the position of a split.
  Index number = 0;
};

/// Does work that takes every process. The leader gives the order, and the others have just had it.
void together(Team& team, Order order, const std::function<void()>& work);

/// For the others: waits for the leader's next one.
Order await_order(Team& team);

/// Gives every process the leader's values.
void spread(Team& team, const std::vector<NamedTensor>& tensors);

}  // namespace netkiln
