#include "engine/partition.hpp"

#include <algorithm>
#include <netkiln/projection.hpp>

namespace netkiln {
namespace {

/// Writing and reading back one value takes about as long as this many FLOPs in a matmul.
constexpr double flops_per_value = 24;
/// Below this a second thread costs more than it gives.
constexpr double flops_for_two_shards = 2e6;
/// Every shard reads all the weights, so shards grow faster in size than in number.
constexpr double growth_per_doubling = 10;
constexpr int usual_shards = 16;
/// Each shard also writes a gradient of all the weights. So there are more than usual only if each
/// keeps this much work and these rows, or far more work, as a few long sequences have.
constexpr double ample_flops = 5e8;
constexpr Index ample_rows = 8;
constexpr double ample_flops_of_few_rows = 4e9;
/// A very large batch is cut further, so that a shard's values stay in the cache.
constexpr Index most_shard_rows = 256;

constexpr Index least_training_rows = 2;
/// Of the budget, outside training.
constexpr double evaluation_share = 0.4;
/// Uneven rows are mostly far shorter than the longest. A shard takes up to so many for each that
/// would fit at its longest.
constexpr Index most_short_rows = 8;
constexpr double usual_share_of_longest = 0.25;
/// Weights beyond this come from memory for each shard, and not from a cache.
constexpr double cached_weight_bytes = 16e6;

bool is_ample(double flops, Index rows, double weight_bytes) {
  constexpr double flops_that_repay_a_byte = 500;
  return flops >= (rows >= ample_rows
                       ? ample_flops
                       : std::max(ample_flops_of_few_rows, flops_that_repay_a_byte * weight_bytes));
}

Index parts_of(Index count, Index size) { return (count + size - 1) / size; }

/// A large linear map in a large model, which threads can share by its columns.
bool has_columns(const Model& model, const Node& node) {
  constexpr Index least_weights = 65'536;
  return node.setup.maps_positions && !node.setup.is_generating &&
         node.setup.parameters[0].shape.size() > least_weights &&
         model.weight_bytes() > cached_weight_bytes;
}

/// Each tile reads all the inputs again, which for a large model of sequences come from memory. It
/// has tiles enough for all threads if its layers have a few wide ones.
std::vector<Tile> widened(const std::vector<Tile>& tiles, const Shape& weights) {
  constexpr Index most_rows = 192;
  const Index most = std::min(most_rows, (weights[0] + 1) / 2) * (weights.size() / weights[0]);
  std::vector<Tile> wide;
  for (const Tile& tile : tiles) {
    if (!wide.empty() && wide.back().parameter == tile.parameter &&
        wide.back().first + wide.back().count == tile.first &&
        wide.back().count + tile.count <= most) {
      wide.back().count += tile.count;
    } else {
      wide.push_back(tile);
    }
  }
  return wide;
}

int owner_of(const Model& model, int position) {
  while (model.nodes()[position].setup.is_view) {
    position = model.nodes()[position].inputs[0];
  }
  return position;
}

}  // namespace

bool can_chunk(const Model& model, int output) {
  const int head = owner_of(model, model.outputs()[output]);
  const auto is_head = [&](int position) { return owner_of(model, position) == head; };
  const auto reads_head = [&](const Node& node) {
    return !node.setup.is_view && std::ranges::any_of(node.inputs, is_head);
  };
  return model.nodes()[head].setup.maps_positions &&
         model.nodes()[head].shape.last() == model.output(output).shape.last() &&
         model.scored()[output] == model.outputs()[output] &&
         std::ranges::count_if(model.outputs(), is_head) == 1 &&
         std::ranges::none_of(model.nodes(), reads_head);
}

Partition::Partition(const Model& model, Index rows, bool for_training, const Batching& wanted)
    : batch_rows(rows), training(for_training), batching(wanted), slicings(model.nodes().size()) {
  for (const Node& node : model.nodes()) {
    owners.push_back(node.setup.is_view ? owners[node.inputs[0]] : static_cast<int>(owners.size()));
    needs_gradient.push_back(training && node.target_of < 0 &&
                             (node.learns() || inputs_need_gradient(node)));
    // A formula reads what is not learned, and never updates it.
    const bool updates_state = training && node.keeps_state() && node.derived == nullptr;
    mixes_rows = mixes_rows || node.mixes_rows() || sums_batch(node) || updates_state;
  }
  if (batching.chunked_output >= 0) {
    chunked = owners[model.outputs()[batching.chunked_output]];
  }
  find_kept_values(model);
  find_sparse_gradients(model);
  cut_batch(model);
  cut_weights(model);
}

bool Partition::inputs_need_gradient(const Node& node) const {
  return std::ranges::any_of(node.inputs, [this](int input) { return needs_gradient[input]; });
}

double Partition::backward_flops(const Node& node) const {
  return node.flops() *
         ((inputs_need_gradient(node) ? 1 : 0) + (training && node.learns() ? 1 : 0));
}

void Partition::find_kept_values(const Model& model) {
  is_kept.resize(model.nodes().size());
  for (int position = 0; position < std::ssize(is_kept); ++position) {
    const Node& node = model.nodes()[position];
    if (!node.setup.is_view && needs_gradient[position]) {
      is_kept[position] = node.setup.backward_reads_output;
      for (const int input : node.inputs) {
        is_kept[owners[input]] = is_kept[owners[input]] || backward_reads_input(node);
      }
    }
  }
}

double Partition::kept_floats(const Model& model, int node) const {
  const Node& own = model.nodes()[node];
  const Index saved = needs_gradient[node] ? own.setup.saved_per_row : 0;
  return (is_kept[node] ? static_cast<double>(own.shape.size()) : 0) +
         static_cast<double>(saved) * static_cast<double>(own.input_steps);
}

void Partition::find_sparse_gradients(const Model& model) {
  sparse_gradient.resize(model.nodes().size());
  std::vector<int> readers(model.nodes().size());
  for (Index position = std::ssize(readers) - 1; training && position >= 0; --position) {
    const Node& node = model.nodes()[position];
    for (const int input : node.inputs) {
      sparse_gradient[input] =
          ++readers[input] == 1 && (node.setup.thins_gradient ||
                                    (node.setup.keeps_zero_gradients && sparse_gradient[position]));
    }
  }
}

// It looks at how the whole batch would be cut.
Index Partition::rows_that_fit(const Model& model, double row_bytes) const {
  const auto rows_in = [row_bytes](double bytes) { return static_cast<Index>(bytes / row_bytes); };
  if (!training) {
    return std::max<Index>(rows_in(evaluation_share * batching.budget), usual_shards);
  }
  double flops = 0;
  double flops_of_columns = 0;
  bool needs_whole_batch = chunked >= 0;
  for (std::size_t i = 0; i < slicings.size(); ++i) {
    flops += model.nodes()[i].flops();
    flops_of_columns += has_columns(model, model.nodes()[i]) ? model.nodes()[i].flops() : 0;
    needs_whole_batch = needs_whole_batch || slicings[i].forward > 0 || !slicings[i].tiles.empty();
  }
  // Each micro-batch reads all the weights, and adds to all their gradients.
  const Index rows = rows_in(std::max(batching.budget, 2 * model.weight_bytes()));
  if (flops_of_columns > flops / 2) {
    return std::max(rows, least_training_rows);
  }
  // Only shards can share such a model's work, which is worth more memory. And if nothing needs the
  // whole batch, a thread holds no more than its shard.
  const Index in_more_room = std::max(rows_in(usual_shards * batching.budget), least_training_rows);
  return std::max(rows,
                  needs_whole_batch ? std::min<Index>(in_more_room, usual_shards) : in_more_room);
}

void Partition::cut_batch(const Model& model) {
  // Beside what is kept, a few values and gradients are on their way at any time.
  constexpr double passing_values = 3;
  double kept = 0;
  double largest = 0;
  double largest_even = 0;
  for (int position = 0; position < std::ssize(model.nodes()); ++position) {
    const Node& node = model.nodes()[position];
    const double floats = owners[position] == chunked ? 0 : static_cast<double>(node.shape.size());
    kept += kept_floats(model, position);
    largest = std::max(largest, floats);
    largest_even = std::max(largest_even, node.lengths == even_rows ? floats : 0);
  }
  const double row_bytes = (kept + passing_values * largest) * sizeof(float);
  cut_rows(model, batch_rows);
  cut_weights(model);
  const Index fitting =
      batching.micro_rows > 0 ? batching.micro_rows : rows_that_fit(model, row_bytes);
  const Index rows = mixes_rows ? batch_rows : parts_of(batch_rows, parts_of(batch_rows, fitting));
  cut_rows(model, rows);
  if (rows < batch_rows && batching.micro_rows == 0 && largest >= most_short_rows * largest_even) {
    micro_batch.longest_rows = std::min(batch_rows, shards * shard.rows);
    micro_batch.rows = std::min(batch_rows, micro_batch.longest_rows * most_short_rows);
    shard.rows = has_micro_batches() ? shard.rows * most_short_rows : shard.rows;
  }
  value_bytes = row_bytes * static_cast<double>(micro_batch.longest_rows);
}

void Partition::cut_rows(const Model& model, Index rows) {
  double work = 0;
  Index least_rows = 1;
  for (const Node& node : model.nodes()) {
    least_rows = std::max(least_rows, node.setup.sequences_at_once);
    work += node.flops() + backward_flops(node) +
            flops_per_value * static_cast<double>(node.shape.size());
  }
  work *= static_cast<double>(rows);
  Index count = 1;
  for (double needed = flops_for_two_shards; work >= needed && count < usual_shards; count *= 2) {
    needed *= growth_per_doubling;
  }
  while (count > 1 && count < most_shards &&
         (rows / count > most_shard_rows || is_ample(work / static_cast<double>(2 * count),
                                                     rows / (2 * count), model.weight_bytes()))) {
    count *= 2;
  }
  while (count > 2 && rows / count < least_rows) {
    count /= 2;
  }
  micro_batch = {rows, rows};
  shard = {parts_of(rows, count), parts_of(rows, count)};
  shards = static_cast<int>(parts_of(rows, shard.rows));
}

// A layer knows its own weights, but not that those of all the others push them out of the cache,
// nor that the shards are too few for the threads.
bool Partition::prefers_columns(const Model& model, const Node& node) const {
  constexpr int enough_shards = 8;
  constexpr double positions_that_repay_reading = 128;
  if (!has_columns(model, node)) {
    return false;
  }
  const double rows = std::min(static_cast<double>(shard.longest_rows),
                               static_cast<double>(parts_of(micro_batch.rows, shards)) *
                                   (node.lengths == even_rows ? 1 : usual_share_of_longest));
  const Index positions = node.shape.size() / node.shape.last();
  return positions > 1 && (shards < enough_shards ||
                           rows * static_cast<double>(positions) < positions_that_repay_reading);
}

void Partition::cut_weights(const Model& model) {
  for (int position = 0; position < std::ssize(slicings); ++position) {
    const Node& node = model.nodes()[position];
    if (const auto* layer = dynamic_cast<const SlicedLayer*>(node.layer.get());
        layer != nullptr && position != chunked) {
      Slicing& slicing = slicings[position] = layer->slice(
          micro_batch.longest_rows * node.input_steps, shard.longest_rows * node.input_steps);
      if (has_columns(model, node) && node.shape.size() > node.shape.last()) {
        slicing.tiles = widened(slicing.tiles, node.setup.parameters[0].shape);
      }
      if (prefers_columns(model, node)) {
        const Index outputs = node.shape.last();
        slicing.forward = Projection::slice_count(outputs);
        slicing.backward = Projection::slice_count(node.setup.parameters[0].shape.size() / outputs);
      }
      const bool learns = training && node.learns();
      if (slicing.packs_in_slices && !learns) {
        slicing = {};
      }
      if ((!inputs_need_gradient(node) && !(learns && node.mixes_rows())) ||
          (learns && slicing.tiles.empty())) {
        slicing.backward = 0;
      }
      if (!learns) {
        slicing.tiles.clear();
      }
    }
  }
}

int Partition::widest_stage() const {
  int widest = chunked >= 0 ? std::max(shards, usual_shards) : shards;
  for (const Slicing& slicing : slicings) {
    widest = std::max({widest, slicing.forward, slicing.backward});
  }
  return widest;
}

}  // namespace netkiln
