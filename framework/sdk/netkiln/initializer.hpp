#pragma once

#include <netkiln/random.hpp>
#include <netkiln/registry.hpp>
#include <span>

namespace netkiln {

/// A tensor that awaits its first values.
struct Initialization {
  std::span<float> values;
  Shape shape;
  Index fan_in = 1;
  Index fan_out = 1;
  Random random;
};

struct Initializer : Component {
  static constexpr Kind kind = Kind::initializer;

  virtual void fill(const Initialization& tensor) const = 0;
};

}  // namespace netkiln
