#pragma once

#include <algorithm>
#include <array>
#include <netkiln/matmul.hpp>
#include <vector>

namespace netkiln::products {

/// Working memory that starts on a cache line, and grows to the largest size that was asked for.
class Staging {
 public:
  float* room_for(Index floats) {
    lines_.resize(std::max<std::size_t>(lines_.size(), floats / 16 + 1));
    return lines_.front().values.data();
  }

 private:
  struct alignas(64) Line {
    std::array<float, 16> values;
  };
  std::vector<Line> lines_;
};

/// Rows that lie a large power of two apart all fall into the same few sets of the cache.
inline bool crowds_cache(Index stride) { return stride % 256 == 0; }

/// A copy with contiguous rows, each of which is filled up with zeros to whole vectors.
ConstMatrix copy_by_rows(ConstMatrix source, Staging& staging);

/// Rounds to bf16, and joins the neighbours in each row into one 32-bit element. An odd row ends
/// with a zero. The result runs the same way in memory as the source, and is filled up as above.
ConstMatrix round_to_pairs(ConstMatrix source, Staging& staging);

}  // namespace netkiln::products
