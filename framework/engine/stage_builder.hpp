#pragma once

#include <functional>
#include <vector>

#include "engine/activity.hpp"
#include "engine/node_statistics.hpp"
#include "engine/stages.hpp"
#include "engine/workspace.hpp"

namespace netkiln {

/// Lays a model's passes out as stages. Work on rows is chained, so that a shard goes through layer
/// after layer without waiting; a stage ends only where the whole batch is needed.
class StageBuilder {
 public:
  using ShardWork = std::function<void(RowRange rows, int shard, int worker)>;

  /// `statistics` may be null.
  StageBuilder(const Model& model, const Partition& partition, Workspace& workspace,
               Profile& profile, NodeStatistics* statistics);

  void add_shard_work(Activity& activity, ShardWork work);
  void add_packing();
  /// `gather_targets` fills a node that holds targets.
  void add_forward(const std::function<void(int node, RowRange, int worker)>& gather_targets = {});
  /// `update` gives the stages for such a moment of the timetable. They follow the update of the
  /// state that layers keep themselves.
  void add_backward(const std::function<std::vector<Stage>(int moment)>& update);

  /// Gives those of the partition's chunked node, if it has one.
  std::function<std::vector<Stage>()> head_stages;

  std::vector<Stage> finish() &&;

 private:
  void add_node_forward(int position, Workspace::Direction direction);
  void add_head();
  void add_state_updates(int moment);
  void add_node_backward(int position);
  void add_batch_sums(int position, Activity& activity, Workspace::Direction direction);
  void add_statistics(int position, Workspace::Direction direction);
  /// A stage with one task for each of these layers.
  void add_whole_layers(const std::string& phase, const std::vector<int>& nodes,
                        const std::function<void(int node, int worker)>& work);
  void end_shard_stage();
  /// Ends the stage. In a team, every process then gets all the rows that these nodes read, and
  /// runs all of the next stage, since only a layer knows which values a slice sets.
  void add_whole_batch(const std::vector<int>& nodes, Workspace::Direction direction);

  const Model& model_;
  const Partition& partition_;
  Workspace* workspace_;
  Profile& profile_;
  NodeStatistics* statistics_;
  std::vector<std::pair<Activity*, ShardWork>> chain_;
  std::vector<Stage> stages_;
};

/// "layer 'hidden'".
std::string subject_of(const Node& node);

}  // namespace netkiln
