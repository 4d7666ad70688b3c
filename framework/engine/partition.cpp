#include "engine/partition.hpp"

#include <algorithm>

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

bool is_ample(double flops, Index rows) {
  return flops >= (rows >= ample_rows ? ample_flops : ample_flops_of_few_rows);
}

}  // namespace

Partition::Partition(const Model& model, Index rows, bool for_training)
    : batch_rows(rows), training(for_training), slicings(model.nodes().size()) {
  for (const Node& node : model.nodes()) {
    needs_gradient.push_back(training && node.target_of < 0 &&
                             (node.learns() || inputs_need_gradient(node)));
  }
  find_sparse_gradients(model);
  cut_rows(model);
  cut_weights(model);
}

bool Partition::inputs_need_gradient(const Node& node) const {
  return std::ranges::any_of(node.inputs, [this](int input) { return needs_gradient[input]; });
}

double Partition::backward_flops(const Node& node) const {
  return node.flops() *
         ((inputs_need_gradient(node) ? 1 : 0) + (training && node.learns() ? 1 : 0));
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

void Partition::cut_rows(const Model& model) {
  double work = 0;
  Index least_rows = 1;
  for (const Node& node : model.nodes()) {
    least_rows = std::max(least_rows, node.setup.sequences_at_once);
    work += node.flops() + backward_flops(node) +
            flops_per_value * static_cast<double>(node.shape.size());
  }
  work *= static_cast<double>(batch_rows);
  Index count = 1;
  for (double needed = flops_for_two_shards; work >= needed && count < usual_shards; count *= 2) {
    needed *= growth_per_doubling;
  }
  while (count > 1 && count < most_shards &&
         (batch_rows / count > most_shard_rows ||
          is_ample(work / static_cast<double>(2 * count), batch_rows / (2 * count)))) {
    count *= 2;
  }
  while (count > 2 && batch_rows / count < least_rows) {
    count /= 2;
  }
  shard_rows = (batch_rows + count - 1) / count;
  shards = static_cast<int>((batch_rows + shard_rows - 1) / shard_rows);
}

void Partition::cut_weights(const Model& model) {
  for (std::size_t i = 0; i < slicings.size(); ++i) {
    const Node& node = model.nodes()[i];
    if (const auto* layer = dynamic_cast<const SlicedLayer*>(node.layer.get())) {
      Slicing& slicing = slicings[i] =
          layer->slice(batch_rows * node.input_steps, shard_rows * node.input_steps);
      const bool learns = training && node.learns();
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
  int widest = shards;
  for (const Slicing& slicing : slicings) {
    widest = std::max({widest, slicing.forward, slicing.backward});
  }
  return widest;
}

}  // namespace netkiln
