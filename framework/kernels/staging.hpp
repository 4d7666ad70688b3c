#pragma once

#include <algorithm>
#include <array>
#include <netkiln/matmul.hpp>
#include <vector>

namespace netkiln::kernels {

constexpr Index floats_per_line = 16;

constexpr Index divide_up(Index count, Index divisor) { return (count + divisor - 1) / divisor; }
constexpr Index round_up(Index count, Index step) { return divide_up(count, step) * step; }

/// Rows that lie a large power of two apart all fall into the same few sets of the cache.
constexpr bool crowds_cache(Index stride) { return stride % 128 == 0; }

/// Whole cache lines, and so whole vectors, that do not crowd the cache.
constexpr Index roomy_stride(Index columns) {
  const Index stride = round_up(columns, floats_per_line);
  return stride + (crowds_cache(stride) ? floats_per_line : 0);
}

/// Working memory that starts on a cache line, and grows to the largest size that was asked for.
class Staging {
 public:
  /// There is a spare line after them.
  float* room_for(Index floats) {
    if (const Index needed = floats / floats_per_line + 2; std::ssize(lines_) < needed) {
      lines_ = std::vector<Line>();
      lines_.resize(needed);
    }
    return lines_.front().values.data();
  }

  Matrix matrix(Index rows, Index columns) {
    return {room_for(rows * roomy_stride(columns)), rows, columns, roomy_stride(columns)};
  }

 private:
  struct alignas(64) Line {
    std::array<float, floats_per_line> values;
  };
  std::vector<Line> lines_;
};

}  // namespace netkiln::kernels
