#include "train/summary.hpp"

#include <fmt/format.h>

#include "engine/partition.hpp"
#include "support/dotted_names.hpp"
#include "support/messages.hpp"
#include "support/text.hpp"
#include "train/batching.hpp"
#include "train/precision_choice.hpp"

namespace netkiln {
namespace {

std::string describe_tasks(const Setup& setup) {
  const Model& model = setup.network.model;
  const Partition partition(model, setup.batch_rows, true, training_batching(setup));
  std::string text =
      fmt::format("threads: this model and batch size can use up to {}", setup.usable_threads);
  for (std::size_t i = 0; i < model.nodes().size(); ++i) {
    const Slicing& slicing = partition.slicings[i];
    if (std::max(slicing.forward, slicing.backward) == setup.usable_threads &&
        setup.usable_threads > partition.shards) {
      text += fmt::format(" for the columns of '{}', and {} for the rest", model.nodes()[i].name,
                          partition.shards);
      break;
    }
  }
  if (partition.has_micro_batches()) {
    const auto [rows, longest_rows] = partition.micro_batch;
    return text +
           fmt::format(
               "\nshards:  {} in each micro-batch of {}{}; training.micro_batch changes that\n",
               partition.shards, counted(longest_rows, "row"),
               rows > longest_rows ? ", or more where they are short" : "");
  }
  const char* limit = partition.shards == Partition::most_shards
                          ? "no batch has more"
                          : (partition.shard.rows == 1 ? "a larger batch gives more"
                                                       : "a larger model or batch gives more");
  return text + fmt::format("\nshards:  {} of {}, one for each thread or MPI process; {}\n",
                            partition.shards, counted(partition.shard.rows, "row"), limit);
}

std::string advise_on_precision(const Setup& setup) {
  return setup.precision == Precision::f32 && repays_int16(setup.network.model, setup.batch_rows)
             ? "speed:   on x86 CPUs, 'training.precision: int16' would make these steps faster\n"
             : "";
}

LayerSummary summarize_node(const Model& model, const Node& node) {
  const Index count = node.parameter_count();
  std::string type = node.layer ? node.choice.type() : "input";
  type += node.frozen && count > 0 ? " (frozen)" : "";
  const auto is_borrowed = [&](int entry) {
    return &model.nodes()[model.parameters()[entry].uses[0].node] != &node;
  };
  type += std::ranges::any_of(node.table_positions, is_borrowed) ? " (shared)" : "";
  return {node.name, type, node.shape.text(), count, static_cast<Index>(node.flops())};
}

/// Without its output and FLOPs.
LayerSummary summarize_backed(const Model& model, const std::string& name) {
  const auto written = std::ranges::find(model.plan().layers, name, [](const Choice<Layer>& layer) {
    return LayerPlacement::of(layer).name;
  });
  LayerSummary summary{name, written->type(), ""};
  Index learned = 0;
  for (const Parameter& parameter : model.parameters()) {
    if (lies_in(parameter.name, name) && parameter.spec.learned) {
      summary.parameters += parameter.spec.shape.size();
      learned += model.learns(parameter) ? parameter.spec.shape.size() : 0;
    }
  }
  if (learned < summary.parameters) {
    summary.type += learned == 0 ? " (frozen)" : fmt::format(" ({} learn)", with_commas(learned));
  }
  return summary;
}

/// A pretrained model's hundreds of layers take one line.
void add_summaries(const Model& model, std::vector<LayerSummary>& layers) {
  for (const Node& node : model.nodes()) {
    const auto backed = std::ranges::find_if(
        model.backed_layers(), [&](const auto& entry) { return lies_in(node.name, entry.first); });
    if (backed == model.backed_layers().end()) {
      if (node.layer || std::ranges::count(layers, node.name, &LayerSummary::name) == 0) {
        layers.push_back(summarize_node(model, node));
      }
      continue;
    }
    if (layers.back().name != backed->first) {
      layers.push_back(summarize_backed(model, backed->first));
    }
    layers.back().output = node.shape.text();
    layers.back().flops += static_cast<Index>(node.flops());
  }
}

}  // namespace

std::vector<LayerSummary> summarize_layers(const Network& network) {
  std::vector<LayerSummary> layers;
  for (const Model* model : network.models()) {
    add_summaries(*model, layers);
  }
  return layers;
}

std::string describe_model(const Network& network) {
  std::vector<std::vector<std::string>> table{
      {"layer", "type", "output", "parameters", "FLOPs a row"}};
  Index flops = 0;
  for (const LayerSummary& layer : summarize_layers(network)) {
    table.push_back({layer.name, layer.type, layer.output, with_commas(layer.parameters),
                     with_commas(layer.flops)});
    flops += layer.flops;
  }
  table.push_back({"total", "", "", with_commas(network.parameter_count()), with_commas(flops)});
  return format_table(table, "llrrr");
}

std::string describe_setup(const Setup& setup) {
  return describe_model(setup.network) +
         fmt::format(
             "\nsteps:   {} in all, {} an epoch, in batches of {}\n"
             "memory:  {} beside the data\n",
             with_commas(setup.total_steps), with_commas(setup.steps_per_epoch),
             with_commas(setup.batch_rows), format_bytes(setup.memory_bytes)) +
         describe_tasks(setup) + advise_on_precision(setup);
}

}  // namespace netkiln
