#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <netkiln/tensor.hpp>
#include <vector>

namespace netkiln::probe {

using Values = std::vector<float>;

/// What memory holds until a component sets it: a NaN that no arithmetic makes by itself.
constexpr std::uint32_t junk_bits = 0x7FC5'A5A5;
constexpr float junk = std::bit_cast<float>(junk_bits);

/// Arithmetic on junk gives junk, though perhaps with the other sign.
inline bool is_junk(float value) {
  return std::bit_cast<std::uint32_t>(value) << 1U == junk_bits << 1U;
}

/// Floats between two margins, which show a write that missed.
class Guarded {
 public:
  Guarded(Index size, float value) : memory_(size + 2 * margin, fence) { fill(value); }
  explicit Guarded(const Values& values) : Guarded(std::ssize(values), 0) {
    std::ranges::copy(values, all().begin());
  }

  std::span<float> all() { return {memory_.data() + margin, memory_.size() - 2 * margin}; }
  Values values() const { return {memory_.begin() + margin, memory_.end() - margin}; }
  void fill(float value) { std::ranges::fill(all(), value); }

  bool intact() const {
    const auto untouched = [](auto first) {
      return std::count(first, first + margin, fence) == margin;
    };
    return untouched(memory_.begin()) && untouched(memory_.rbegin());
  }

 private:
  static constexpr Index margin = 256;
  static constexpr float fence = -1234.5F;

  Values memory_;
};

}  // namespace netkiln::probe
