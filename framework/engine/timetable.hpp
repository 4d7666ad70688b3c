#pragma once

#include <vector>

#include "engine/partition.hpp"

namespace netkiln {

/// The order of a micro-batch's work, which both its stages and its memory follow.
class Timetable {
 public:
  static constexpr int never = -1;

  enum class Work { forward, loss, recompute, backward, update };

  struct Moment {
    Work work;
    /// An update is that of the parameters that the nodes from `node` to `end` are first to use.
    int node = 0;
    int end = 0;
    /// Counted in the waits for all shards that come before: where the work first reads, where it
    /// writes its results, and where the last that belongs to it is over.
    int first_stage = 0;
    int writing_stage = 0;
    int last_stage = 0;
  };

  Timetable(const Model& model, const Partition& partition);

  /// A node's forward pass is at its own position, and the last is always an update.
  const std::vector<Moment>& moments() const { return moments_; }
  int last_moment() const { return static_cast<int>(moments_.size()) - 1; }
  /// Its values are so many that saving memory counts for more than having few stages, and than
  /// each buffer staying in one core's cache.
  bool is_lean() const { return is_lean_; }

  /// These are moments, or `never`.
  int recomputed_at(int node) const { return recomputed_at_[node]; }
  int backward_at(int node) const { return backward_at_[node]; }
  int updated_at(int node) const { return updated_at_[node]; }
  /// Where a node last reads what its backward pass reads.
  int last_read_at(int node) const { return last_read_at_[node]; }

 private:
  int add(Work work, int node, int end = 0);
  void add_backward(const Model& model, const Partition& partition);
  void recompute_for(const Model& model, const Partition& partition, int position);
  void find_last_reads(const Model& model, const Partition& partition);
  void count_stages(const Model& model, const Partition& partition);

  std::vector<Moment> moments_;
  bool is_lean_;
  std::vector<bool> is_dropped_;
  std::vector<int> recomputed_at_;
  std::vector<int> backward_at_;
  std::vector<int> updated_at_;
  std::vector<int> last_read_at_;
};

}  // namespace netkiln
