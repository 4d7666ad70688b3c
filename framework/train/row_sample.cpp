#include "train/row_sample.hpp"

#include <algorithm>
#include <netkiln/random.hpp>

namespace netkiln {

std::vector<Index> ChosenRows::in_whole(std::span<const Index> chosen) const {
  std::vector<Index> rows(chosen.size());
  std::ranges::transform(chosen, rows.begin(), [this](Index row) { return rows_[row]; });
  return rows;
}

std::vector<Index> sample_positions(Index count, Index most) {
  const Random random(0, "sample");
  std::vector<Index> positions(std::min(count, most));
  for (Index i = 0; i < std::ssize(positions); ++i) {
    const Index first = count * i / std::ssize(positions);
    positions[i] = first + random.below(count * (i + 1) / std::ssize(positions) - first, i);
  }
  return positions;
}

}  // namespace netkiln
