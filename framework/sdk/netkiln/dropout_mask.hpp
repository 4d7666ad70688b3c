#pragma once

#include <algorithm>
#include <cstdint>
#include <netkiln/random.hpp>

namespace netkiln {

/// What dropout multiplies by. It spreads 64 random bits over many positions, since drawing each
/// from the table would cost more than the layers around it.
class DropoutMask {
 public:
  DropoutMask(float rate, const Random& random, Index number)
      : key_(random.below(Index{1} << 62U, number)),
        threshold_(static_cast<std::uint32_t>(std::min(rate * 0x1p32, 0x1p32 - 1))),
        scale_(1 / (1 - rate)) {}

  float operator()(Index position) const {
    std::uint32_t bits =
        static_cast<std::uint32_t>(position) * 0x9E3779B1U + static_cast<std::uint32_t>(key_);
    bits = (bits ^ (bits >> 16U)) * 0x85EBCA6BU + static_cast<std::uint32_t>(key_ >> 32U);
    bits = (bits ^ (bits >> 13U)) * 0xC2B2AE35U;
    return (bits ^ (bits >> 16U)) < threshold_ ? 0.0F : scale_;
  }

  /// Another mask for each number.
  DropoutMask fork(Index number) const {
    DropoutMask other = *this;
    other.key_ += static_cast<std::uint64_t>(number) * 0x9E3779B97F4A7C15U;
    return other;
  }

  bool drops() const { return threshold_ > 0; }

 private:
  std::uint64_t key_;
  std::uint32_t threshold_;
  float scale_;
};

}  // namespace netkiln
