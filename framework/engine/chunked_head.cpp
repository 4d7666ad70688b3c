#include "engine/chunked_head.hpp"

#include <algorithm>
#include <cmath>
#include <netkiln/layout.hpp>
#include <netkiln/projection.hpp>
#include <netkiln/vectorize.hpp>
#include <numeric>

#include "engine/stage_builder.hpp"
#include "engine/updater.hpp"

namespace netkiln {
namespace {

/// Each chunk reads all the weights, so it has enough positions to repay that.
constexpr Index least_chunk = 128;
constexpr Index most_chunk = 512;
/// Of the budget, for the logits and their gradient together.
constexpr double chunk_share = 0.25;
constexpr int loss_parts = 16;

}  // namespace

ChunkedHead::Sizes::Sizes(const Model& model, const Partition& partition) {
  const Node& node = model.nodes()[partition.chunked];
  classes = node.shape.last();
  positions = node.shape.size() / classes;
  inputs = model.nodes()[node.inputs[0]].shape.size() / positions;
  const Index all = partition.micro_batch.of(node.lengths) * positions;
  const Index fitting = static_cast<Index>(chunk_share * partition.batching.budget) /
                        (2 * classes * Index{sizeof(float)});
  chunk = std::min(all, std::clamp(fitting, least_chunk, most_chunk));
  chunks = (all + chunk - 1) / chunk;
  if (partition.training && node.learns()) {
    tiles = static_cast<const SlicedLayer&>(*node.layer).slice(chunk, chunk).tiles;
    const bool has_tiles = !tiles.empty();
    for (int slot = 0; !has_tiles && slot < std::ssize(node.setup.parameters); ++slot) {
      tiles.push_back({slot, 0, node.setup.parameters[slot].shape.size()});
    }
    largest_tile = std::ranges::max(tiles, {}, &Tile::count).count;
  }
}

double ChunkedHead::bytes(const Model& model, const Partition& partition, int workers) {
  const Sizes sizes(model, partition);
  const Index floats =
      2 * sizes.chunk * (sizes.inputs + sizes.classes) + workers * sizes.largest_tile;
  return static_cast<double>(floats) * sizeof(float) +
         (sizes.tiles.empty() ? 0 : model.nodes()[partition.chunked].weight_bytes());
}

ChunkedHead::ChunkedHead(const Model& model, const Partition& partition, Workspace& workspace,
                         int workers, NodeStatistics* statistics)
    : model_(model),
      partition_(partition),
      workspace_(workspace),
      statistics_(statistics),
      node_(model.nodes()[partition.chunked]),
      layer_(static_cast<const SlicedLayer&>(*node_.layer)),
      sizes_(model, partition),
      wants_input_gradient_(partition.inputs_need_gradient(node_)),
      inputs_(sizes_.chunk * sizes_.inputs),
      input_gradient_(sizes_.chunk * sizes_.inputs),
      logits_(sizes_.chunk * sizes_.classes),
      logit_gradient_(sizes_.chunk * sizes_.classes),
      part_scores_(loss_parts) {
  for (const ParameterSpec& parameter : node_.setup.parameters) {
    gradients_.emplace_back(sizes_.tiles.empty() ? 0 : parameter.shape.size());
  }
  for (int worker = 0; worker < workers; ++worker) {
    addends_.emplace_back(sizes_.largest_tile);
  }
}

void ChunkedHead::list_positions() {
  const ConstTensor targets = batch_->feed.target_values(partition_.batching.chunked_output);
  const RowRange rows = workspace_.micro_batch();
  const Sequences sequences = workspace_.sequences(node_.lengths, 1, rows);
  const Index in_step = sizes_.positions / sequences.most;
  scored_.clear();
  for (Index row = 0; row < rows.count; ++row) {
    for (Index own = 0; own < sequences.length(row) * in_step; ++own) {
      if (const Index padded = (rows.first + row) * sizes_.positions + own;
          !std::isnan(targets[padded])) {
        scored_.push_back({padded, sequences.start(row) * in_step + own});
      }
    }
  }
  score_ = 0;
  if (wants_input_gradient_) {
    std::ranges::fill(workspace_.input_gradient(partition_.chunked).all(), 0.0F);
  }
  for (std::size_t slot = 0; scored_.empty() && slot < gradients_.size(); ++slot) {
    std::ranges::fill(gradients_[slot].all(), 0.0F);
  }
}

void ChunkedHead::gather(Index chunk) {
  const Index count = std::ssize(scored_);
  const Index chunks = std::max<Index>((count + sizes_.chunk - 1) / sizes_.chunk, 1);
  const auto edge = [&](Index number) { return count * std::min(number, chunks) / chunks; };
  chunk_ = std::span(scored_).subspan(edge(chunk), edge(chunk + 1) - edge(chunk));
  chunk_inputs_ = rows_of(inputs_, sizes_.inputs);
  chunk_input_gradient_ = rows_of(input_gradient_, sizes_.inputs);
  stamp_ = Workspace::take_stamps(2);
  const Tensor all =
      with_width(workspace_.value(node_.inputs[0], workspace_.micro_batch(), 0), sizes_.inputs);
  for (Index i = 0; i < std::ssize(chunk_); ++i) {
    std::ranges::copy(all.row(chunk_[i].packed), inputs_.data() + i * sizes_.inputs);
  }
}

void ChunkedHead::scatter() const {
  if (!wants_input_gradient_) {
    return;
  }
  const Tensor all = workspace_.input_gradient(partition_.chunked);
  for (Index i = 0; i < std::ssize(chunk_); ++i) {
    std::copy_n(input_gradient_.data() + i * sizes_.inputs, sizes_.inputs,
                all.data + chunk_[i].packed * sizes_.inputs);
  }
}

Tensor ChunkedHead::rows_of(const Buffer& buffer, Index width) const {
  return {buffer.data(), std::ssize(chunk_), width};
}

Pass ChunkedHead::pass(int worker) const {
  Pass pass = workspace_.pass(partition_.chunked, workspace_.micro_batch(), worker);
  pass.rows = std::ssize(chunk_);
  pass.stamp = stamp_;
  pass.inputs = {&chunk_inputs_, 1};
  pass.input_gradients = {&chunk_input_gradient_, 1};
  pass.output = rows_of(logits_, sizes_.classes);
  pass.output_gradient = rows_of(logit_gradient_, sizes_.classes);
  return pass;
}

template <class Use>
void ChunkedHead::for_each_run(Index first, Index end, const Use& use) const {
  for (Index next = first + 1; next <= end; ++next) {
    if (next == end || chunk_[next].padded != chunk_[next - 1].padded + 1 ||
        chunk_[next].padded % sizes_.positions == 0) {
      use(first, next - first);
      first = next;
    }
  }
}

void ChunkedHead::score_part(int part) {
  const Index size = std::ssize(chunk_);
  double sum = 0;
  for_each_run(
      size * part / loss_parts, size * (part + 1) / loss_parts, [&](Index first, Index count) {
        const Tensor gradient = rows_of(logit_gradient_, sizes_.classes).slice(first, count);
        sum += batch_->feed.score_positions(
            partition_.batching.chunked_output, chunk_[first].padded,
            rows_of(logits_, sizes_.classes).slice(first, count), gradient);
        if (model_.arithmetic() == Arithmetic::portable) {
          kernels::clear_below(least_factor, gradient.all());
        }
      });
  part_scores_[part] = sum;
}

void ChunkedHead::show(int worker) const {
  const ConstTensor logits = rows_of(logits_, sizes_.classes);
  if (batch_->see_scores != nullptr) {
    for_each_run(0, logits.rows, [&](Index first, Index count) {
      (*batch_->see_scores)(chunk_[first].padded, logits.slice(first, count));
    });
  }
  if (statistics_ != nullptr && statistics_->is_on) {
    statistics_->see_values(partition_.chunked, logits, 0, worker);
    if (partition_.training) {
      statistics_->see_gradient(partition_.chunked, rows_of(logit_gradient_, sizes_.classes), 0);
    }
  }
}

void ChunkedHead::add_tile(const Tile& tile, bool is_first, int worker) const {
  const std::span<float> total = gradients_[tile.parameter].all().subspan(tile.first, tile.count);
  const std::span<float> part = is_first ? total : addends_[worker].all().first(tile.count);
  Pass own = pass(worker);
  ++own.stamp;
  layer_.tile_gradient(own, tile, part);
  if (!is_first) {
    for_each_index(tile.count, [total, part](Index i) { total[i] += part[i]; });
  }
}

std::vector<Stage> ChunkedHead::stages(Profile& profile) {
  const std::string subject = subject_of(node_);
  Activity& forward = profile.activity(subject, "forward", node_.flops());
  Activity& loss = profile.activity("the loss", "evaluate");
  Activity& backward = profile.activity(subject, "backward");
  const auto stage = [this](int tasks, Activity& activity, auto work) {
    return Stage{tasks, [this, &activity, work](int task, int worker) {
                   if (!chunk_.empty()) {
                     activity.run(worker, [&] { work(task, worker); });
                   }
                 }};
  };
  const int forward_slices = Projection::slice_count(sizes_.classes);
  // Each reads the whole gradient of the logits, so they are wider than a layer's.
  const int backward_slices =
      wants_input_gradient_ ? Projection::slice_count(sizes_.inputs / 2) : 0;
  // Whoever looks at the logits does so in their order, and beside other work.
  const int early_shows = partition_.training ? 0 : 1;
  std::vector<Stage> all{{1, [this](int /*task*/, int /*worker*/) {
                            list_positions();
                            gather(0);
                          }}};
  for (Index chunk = 0; chunk < sizes_.chunks; ++chunk) {
    all.push_back(stage(forward_slices, forward, [=, this](int slice, int worker) {
      layer_.forward_slice(pass(worker), {slice, forward_slices});
    }));
    all.push_back(stage(early_shows + loss_parts, loss, [=, this](int task, int worker) {
      if (task < early_shows) {
        show(worker);
      } else {
        score_part(task - early_shows);
      }
    }));
    if (partition_.training) {
      const int tasks = 1 + backward_slices + static_cast<int>(sizes_.tiles.size());
      all.push_back(stage(tasks, backward, [=, this](int task, int worker) {
        if (task == 0) {
          show(worker);
        } else if (task <= backward_slices) {
          Pass own = pass(worker);
          ++own.stamp;
          layer_.backward_slice(own, {task - 1, backward_slices});
        } else {
          add_tile(sizes_.tiles[task - 1 - backward_slices], chunk == 0, worker);
        }
      }));
    }
    all.back().finish = [this, chunk] {
      if (!chunk_.empty()) {
        score_ = std::accumulate(part_scores_.begin(), part_scores_.end(), score_);
        scatter();
        gather(chunk + 1);
      }
    };
  }
  return all;
}

}  // namespace netkiln
