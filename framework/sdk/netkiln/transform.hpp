#pragma once

#include <netkiln/random.hpp>
#include <netkiln/registry.hpp>
#include <span>

namespace netkiln {

/// One training row, to be changed in place.
struct Sample {
  std::span<float> values;
  /// Working memory of the same size.
  std::span<float> scratch;
  /// Belongs to this transform, step and row alone.
  Random random;
  /// It is a target that moves with its input, and keeps its colours.
  bool is_target = false;
  /// Its values stand for classes, so none may be blended with another.
  bool holds_classes = false;
};

struct Transform : Component {
  static constexpr Kind kind = Kind::transform;

  /// Learns the rows' shape, and throws InputError if it does not suit.
  virtual void setup(const Shape& /*shape*/) {}
  /// It only moves pixels, alike in all channels, so a target that is a picture must move too.
  virtual bool moves_pixels() const { return false; }
  /// Many threads call it at once.
  virtual void apply(const Sample& sample) const = 0;
};

}  // namespace netkiln
