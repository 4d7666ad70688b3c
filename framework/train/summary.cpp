#include "train/summary.hpp"

#include <fmt/format.h>

#include "engine/partition.hpp"
#include "support/messages.hpp"
#include "support/text.hpp"

namespace netkiln {
namespace {

std::string describe_tasks(const Setup& setup) {
  const Model& model = setup.network.model;
  const Partition partition(model, setup.batch_rows, true);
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
  const char* limit = partition.shards == Partition::most_shards
                          ? "no batch has more"
                          : (partition.shard_rows == 1 ? "a larger batch gives more"
                                                       : "a larger model or batch gives more");
  return text + fmt::format("\nshards:  {} of {}, one for each thread or MPI process; {}\n",
                            partition.shards, counted(partition.shard_rows, "row"), limit);
}

}  // namespace

std::vector<LayerSummary> summarize_layers(const Model& model) {
  std::vector<LayerSummary> layers;
  for (const Node& node : model.nodes()) {
    const Index count = node.parameter_count();
    std::string type = node.layer ? node.choice.type() : "input";
    type += node.frozen && count > 0 ? " (frozen)" : "";
    const auto is_borrowed = [&](int entry) {
      return &model.nodes()[model.parameters()[entry].uses[0].node] != &node;
    };
    type += std::ranges::any_of(node.table_positions, is_borrowed) ? " (shared)" : "";
    layers.push_back({node.name, type, node.shape.text(), count, static_cast<Index>(node.flops())});
  }
  return layers;
}

std::string describe_model(const Model& model) {
  std::vector<std::vector<std::string>> table{
      {"layer", "type", "output", "parameters", "FLOPs a row"}};
  Index flops = 0;
  for (const LayerSummary& layer : summarize_layers(model)) {
    table.push_back({layer.name, layer.type, layer.output, with_commas(layer.parameters),
                     with_commas(layer.flops)});
    flops += layer.flops;
  }
  table.push_back({"total", "", "", with_commas(model.parameter_count()), with_commas(flops)});
  return format_table(table, "llrrr");
}

std::string describe_setup(const Setup& setup) {
  return describe_model(setup.network.model) +
         fmt::format(
             "\nsteps:   {} in all, {} an epoch, in batches of {}\n"
             "memory:  {} beside the data\n",
             with_commas(setup.total_steps), with_commas(setup.steps_per_epoch),
             with_commas(setup.batch_rows), format_bytes(setup.memory_bytes)) +
         describe_tasks(setup);
}

}  // namespace netkiln
