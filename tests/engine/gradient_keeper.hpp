#pragma once

#include <algorithm>
#include <netkiln/optimizer.hpp>

namespace netkiln::test {

/// Leaves the weights alone, and keeps their gradient as its state.
struct GradientKeeper : Optimizer {
  bool in_pieces = false;

  int state_count() const override { return 1; }
  bool elementwise() const override { return in_pieces; }
  void update(const Update& update) const override {
    std::ranges::copy(update.gradient, update.state[0].begin());
  }
};

}  // namespace netkiln::test
