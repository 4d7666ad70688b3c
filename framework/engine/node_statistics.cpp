#include "engine/node_statistics.hpp"

#include <algorithm>
#include <netkiln/vector_math.hpp>

#include "support/threads.hpp"

namespace netkiln {

void Magnitude::add(ConstTensor values) {
  count += static_cast<double>(values.size());
  squares += sum_over(values.size(),
                      [values](Index i) { return static_cast<double>(values[i]) * values[i]; });
  zeros += static_cast<double>(std::ranges::count(values.all(), 0.0F));
}

void NodeStatistics::Ranges::widen(std::span<const float> low, std::span<const float> high) {
  lows.resize(low.size(), INFINITY);
  highs.resize(high.size(), -INFINITY);
  for (std::size_t unit = 0; unit < low.size(); ++unit) {
    lows[unit] = std::min(lows[unit], low[unit]);
    highs[unit] = std::max(highs[unit], high[unit]);
  }
}

NodeStatistics::NodeStatistics(const Model& model) {
  const std::vector<Magnitude> shards(Partition::most_shards);
  for (const Node& node : model.nodes()) {
    nodes_.push_back({node.shape.last(), shards, shards, std::vector<Ranges>(thread_count())});
  }
}

void NodeStatistics::see_values(int node, ConstTensor values, int shard, int worker) {
  Seen& seen = nodes_[node];
  seen.values[shard].add(values);
  for (Index first = 0; first + seen.units <= values.size(); first += seen.units) {
    const std::span<const float> units = values.all().subspan(first, seen.units);
    seen.ranges[worker].widen(units, units);
  }
}

void NodeStatistics::see_gradient(int node, ConstTensor gradient, int shard) {
  nodes_[node].gradients[shard].add(gradient);
}

void NodeStatistics::clear() {
  for (Seen& seen : nodes_) {
    std::ranges::fill(seen.values, Magnitude());
    std::ranges::fill(seen.gradients, Magnitude());
    std::ranges::fill(seen.ranges, Ranges());
  }
}

Magnitude NodeStatistics::total(const std::vector<Magnitude>& parts) {
  Magnitude sum;
  for (const Magnitude& part : parts) {
    sum = {sum.count + part.count, sum.squares + part.squares, sum.zeros + part.zeros};
  }
  return sum;
}

double NodeStatistics::dead_share(int node) const {
  constexpr float least_range = 1e-6F;
  Ranges all;
  for (const Ranges& part : nodes_[node].ranges) {
    if (!part.lows.empty()) {
      all.widen(part.lows, part.highs);
    }
  }
  double dead = 0;
  for (std::size_t unit = 0; unit < all.lows.size(); ++unit) {
    dead += std::abs(all.highs[unit] - all.lows[unit]) <= least_range ? 1 : 0;
  }
  return dead / static_cast<double>(nodes_[node].units);
}

}  // namespace netkiln
