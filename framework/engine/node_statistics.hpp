#pragma once

#include <cmath>
#include <vector>

#include "engine/partition.hpp"

namespace netkiln {

/// How large some values are.
struct Magnitude {
  double count = 0;
  double squares = 0;
  double zeros = 0;

  void add(ConstTensor values);
  /// The root of the mean square, or 0 if there are no values.
  double size() const { return count > 0 ? std::sqrt(squares / count) : 0; }
  bool is_finite() const { return std::isfinite(squares); }
  double zero_share() const { return count > 0 ? zeros / count : 0; }
};

/// What has passed through each node of a model, over any number of batches. The figures do not
/// depend on the threads. A view has none, as it never runs.
class NodeStatistics {
 public:
  /// A plan shows it nothing while this is false.
  bool is_on = true;

  explicit NodeStatistics(const Model& model);

  /// Many threads call these at once, each for its own shard.
  void see_values(int node, ConstTensor values, int shard, int worker);
  void see_gradient(int node, ConstTensor gradient, int shard);
  void clear();

  Magnitude values(int node) const { return total(nodes_[node].values); }
  /// Of the loss with respect to the node's values.
  Magnitude gradient(int node) const { return total(nodes_[node].gradients); }
  /// Of the node's units, which lie along its last axis: those whose values are all within 1e-6.
  double dead_share(int node) const;

 private:
  struct Ranges {
    std::vector<float> lows;
    std::vector<float> highs;

    void widen(std::span<const float> low, std::span<const float> high);
  };

  struct Seen {
    Index units;
    /// For each shard.
    std::vector<Magnitude> values;
    std::vector<Magnitude> gradients;
    /// For each worker: the order does not matter to a least or a greatest value.
    std::vector<Ranges> ranges;
  };

  static Magnitude total(const std::vector<Magnitude>& parts);

  std::vector<Seen> nodes_;
};

}  // namespace netkiln
