#include "train/batching.hpp"

#include <algorithm>
#include <bit>

#include "engine/memory_plan.hpp"
#include "train/batch_stage.hpp"

namespace netkiln {
namespace {

/// With fewer, the logits are not much larger than the values of the other layers.
constexpr Index least_chunked_classes = 8192;

bool repays_chunks(const Network& network, int number) {
  const Head& head = network.heads[number];
  // A batch stage may give a row soft labels, which are as large as its logits.
  const bool may_be_soft = network.batch != nullptr && head.target.field.empty() &&
                           network.batch->result_for(head, number) >= 0;
  return !may_be_soft && head.meaning == Head::Meaning::classes &&
         head.needed >= least_chunked_classes && head.loss->applies() == "softmax" &&
         head.members == 0 && network.model.output(number).shape.last() == head.needed &&
         can_chunk(network.model, number);
}

Index rows_within_budget(double row_floats, double most) {
  constexpr double budget_bytes = 32e6;
  const double rows = std::clamp(budget_bytes / (row_floats * sizeof(float)), 1.0, most);
  return static_cast<Index>(std::bit_floor(static_cast<unsigned>(rows)));
}

}  // namespace

Batching training_batching(const Setup& setup) {
  const OrWord<Index>& asked = setup.experiment.training.micro_batch;
  Batching batching{asked.word == "all" ? setup.batch_rows : asked.value};
  for (int head = static_cast<int>(setup.network.heads.size()) - 1; head >= 0; --head) {
    batching.chunked_output = repays_chunks(setup.network, head) ? head : batching.chunked_output;
  }
  return batching;
}

Batching measuring_batching(const Network& network) {
  for (int number = 0; number < std::ssize(network.heads); ++number) {
    const Head& head = network.heads[number];
    if (!head.target.shifts.empty() && head.asked.calibrate != true && !head.asked.calibration &&
        repays_chunks(network, number)) {
      return {.chunked_output = number};
    }
  }
  return {};
}

Index evaluation_rows(const Model& model, const Batching& batching) {
  constexpr double most_rows = 512;
  constexpr double rows_for_all_cores = 32;
  constexpr double short_rows_for_all_cores = 128;
  const Partition partition(model, 1, false, batching);
  const MemoryPlan plan(model, partition);
  double floats = 0;
  for (const MemoryPlan::BufferSpec& buffer : plan.buffers()) {
    floats += static_cast<double>(buffer.layout.width);
  }
  const Index rows = rows_within_budget(floats, most_rows);
  if (static_cast<double>(rows) >= rows_for_all_cores || partition.mixes_rows) {
    return rows;
  }
  // Micro-batches bound a large model's values. Only what goes in and comes out is held for all
  // rows.
  floats = 0;
  for (int position = 0; position < std::ssize(model.nodes()); ++position) {
    const Node& node = model.nodes()[position];
    const bool is_padded_input = !node.layer && node.lengths != even_rows;
    const bool is_output = std::ranges::count(model.outputs(), position) > 0 &&
                           partition.owners[position] != partition.chunked;
    floats += is_padded_input || is_output ? static_cast<double>(node.shape.size()) : 0;
  }
  return std::max(
      rows, rows_within_budget(floats + 1, model.lengths().empty() ? rows_for_all_cores
                                                                   : short_rows_for_all_cores));
}

Index evaluation_rows(const Model& model) { return evaluation_rows(model, {}); }

}  // namespace netkiln
