#include "engine/recomputation.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace netkiln {
namespace {

/// Those that cannot be computed again, and those that something reads as they first were.
std::vector<bool> pinned_values(const Model& model, const Partition& partition) {
  std::vector<bool> pinned(model.nodes().size());
  for (int position = 0; position < std::ssize(pinned); ++position) {
    const Node& node = model.nodes()[position];
    const bool reads_first =
        partition.updates_state_from_rows(node) || position == partition.chunked;
    pinned[position] = reads_first || !node.layer || node.setup.is_view || node.serves_loss ||
                       node.target_of >= 0 || node.mixes_rows() ||
                       (partition.sums_batch(node) && node.setup.saved_per_row > 0);
    for (const int input : node.inputs) {
      pinned[partition.owners[input]] = pinned[partition.owners[input]] || reads_first;
    }
  }
  for (const int output : model.outputs()) {
    pinned[partition.owners[output]] = true;
  }
  return pinned;
}

/// Those that follow from kept values by a pass over memory, such as a normalization's and a
/// ReLU's.
std::vector<bool> cheap_values(const Model& model, const Partition& partition,
                               const std::vector<bool>& pinned) {
  // From here on, so are those of a matmul with short sums, such as a bottleneck's widening.
  constexpr double budgets_before_short_sums = 8;
  const double most_flops_of_a_value =
      partition.value_bytes > budgets_before_short_sums * partition.batching.budget ? 128 : 8;
  std::vector<bool> cheap(pinned.size());
  const auto is_at_hand = [&](int input) {
    return cheap[partition.owners[input]] || partition.is_kept[partition.owners[input]];
  };
  for (std::size_t position = 0; position < cheap.size(); ++position) {
    const Node& node = model.nodes()[position];
    cheap[position] =
        !pinned[position] && node.setup.saved_per_row == 0 &&
        node.flops() <= most_flops_of_a_value * static_cast<double>(node.shape.size()) &&
        std::ranges::all_of(node.inputs, is_at_hand);
  }
  return cheap;
}

/// Cuts the graph into segments, and keeps only the values that pass from one to a later one.
class Segments {
 public:
  Segments(const Model& model, const Partition& partition)
      : last_readers_(model.nodes().size()), crossing_(model.nodes().size()) {
    for (int position = 0; position < std::ssize(last_readers_); ++position) {
      last_readers_[position] = position;
      for (const int input : model.nodes()[position].inputs) {
        last_readers_[partition.owners[input]] = position;
      }
      kept_.push_back(partition.kept_floats(model, position));
    }
    for (std::size_t position = 0; position < crossing_.size(); ++position) {
      const auto floats = static_cast<double>(model.nodes()[position].shape.size());
      crossing_[position] += floats;
      crossing_[last_readers_[position]] -= floats;
    }
    std::partial_sum(crossing_.begin(), crossing_.end(), crossing_.begin());
  }

  /// Of the cuts that hold the least at once. The last segment is needed first, and so stays.
  std::vector<bool> inner_values(const std::vector<bool>& pinned) const {
    const double total = std::accumulate(kept_.begin(), kept_.end(), 0.0);
    Cuts best{{}, total};
    for (int parts = 2; parts <= most_segments; parts *= 2) {
      if (Cuts cuts = cut(total / parts); cuts.floats < best.floats) {
        best = std::move(cuts);
      }
    }
    std::vector<bool> inner(pinned.size());
    int position = 0;
    for (const int last : best.after) {
      for (; position <= last; ++position) {
        inner[position] = !pinned[position] && last_readers_[position] <= last;
      }
    }
    return inner;
  }

 private:
  static constexpr int most_segments = 128;

  struct Cuts {
    /// The last node of each segment but the last.
    std::vector<int> after;
    /// Of all that crosses them, and of the largest segment.
    double floats = 0;
  };

  /// Each segment ends where least crosses, once it keeps half of `size` and before it keeps more.
  Cuts cut(double size) const {
    Cuts cuts;
    double largest = 0;
    double held = 0;
    int narrowest = -1;
    for (int position = 0; position < std::ssize(kept_); ++position) {
      held += kept_[position];
      if (held > size && narrowest >= 0) {
        cuts.after.push_back(position = std::exchange(narrowest, -1));
        cuts.floats += crossing_[position];
        held = 0;
      } else if (held >= size / 2 &&
                 (narrowest < 0 || crossing_[position] <= crossing_[narrowest])) {
        narrowest = position;
      }
      largest = std::max(largest, held);
    }
    cuts.floats += largest;
    return cuts;
  }

  std::vector<int> last_readers_;
  /// For each node, the floats of a row that it or an earlier one makes and a later one reads.
  std::vector<double> crossing_;
  std::vector<double> kept_;
};

}  // namespace

std::vector<bool> dropped_values(const Model& model, const Partition& partition) {
  // A second forward pass adds a third to a step, so it waits for this many times the budget.
  constexpr double budgets_before_second_pass = 24;
  const Batching& batching = partition.batching;
  const bool was_asked = batching.micro_rows > 0 && batching.micro_rows < partition.batch_rows;
  if (!partition.training || !partition.mixes_rows ||
      (!was_asked && partition.value_bytes <= batching.budget)) {
    return std::vector<bool>(model.nodes().size());
  }
  const std::vector<bool> pinned = pinned_values(model, partition);
  return was_asked || (batching.micro_rows == 0 &&
                       partition.value_bytes > budgets_before_second_pass * batching.budget)
             ? Segments(model, partition).inner_values(pinned)
             : cheap_values(model, partition, pinned);
}

}  // namespace netkiln
