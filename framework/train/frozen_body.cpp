#include "train/frozen_body.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <netkiln/host.hpp>
#include <numeric>

#include "config/load.hpp"
#include "data/cache/data_cache.hpp"
#include "kernels/cpu.hpp"
#include "support/build_id.hpp"
#include "support/cache_parts.hpp"
#include "support/caller.hpp"
#include "support/dotted_names.hpp"
#include "support/hash.hpp"
#include "train/evaluation.hpp"
#include "train/row_sample.hpp"
#include "weights/backed_layer.hpp"

namespace netkiln {
namespace {

/// Past this, reading the outputs back costs more than it saves on most machines.
constexpr double most_output_bytes = 16e9;

/// The input that the layer reads, if no other layer does, and if none reads the layer's insides.
std::optional<int> private_input(const Model& model, const std::string& layer) {
  const std::vector<Node>& nodes = model.nodes();
  const auto is_inside = [&layer](const Node& node) { return lies_in(node.name, layer); };
  const int first = static_cast<int>(std::ranges::find_if(nodes, is_inside) - nodes.begin());
  const int last = first + static_cast<int>(std::ranges::count_if(nodes, is_inside)) - 1;
  const int input = nodes.at(first).inputs[0];
  const auto is_private = [&](int node) { return node == input || (node >= first && node < last); };
  for (const Node& node : nodes) {
    for (const int entry : node.table_positions) {
      if (is_inside(node) != is_inside(nodes[model.parameters()[entry].uses[0].node])) {
        return std::nullopt;
      }
    }
    if (!is_inside(node) && std::ranges::any_of(node.inputs, is_private)) {
      return std::nullopt;
    }
  }
  const bool keeps_lengths =
      nodes[last].lengths == even_rows || nodes[last].lengths == nodes[input].lengths;
  return input < model.input_count() && keeps_lengths &&
                 std::ranges::none_of(model.outputs(), is_private)
             ? std::optional(input)
             : std::nullopt;
}

std::shared_ptr<FrozenBody> body_of(const Setup& setup, const Choice<Layer>& layer, int input) {
  Experiment alone = setup.experiment;
  alone.model.layers = {layer};
  alone.model.train_only.clear();
  alone.heads.clear();
  Encoding encoding = setup.network.encoding;
  encoding.targets.clear();
  return std::make_shared<FrozenBody>(assemble_network(alone, encoding, &setup.data.train()),
                                      setup.network.sources[input].input, setup.data);
}

/// A layer of the same name, which hands on its input.
Choice<Layer> stand_in_for(const Choice<Layer>& layer) {
  Value plain = check_component(
      Value::map().set("type", Value::of_text("formula")).set("forward", Value::of_text("x")),
      Kind::layer, layer.registry());
  for (const char* key : {"name", "inputs"}) {
    if (const Value* value = layer.value().find(key)) {
      plain.set(key, *value);
    }
  }
  return {plain, layer.registry()};
}

}  // namespace

FrozenBody::FrozenBody(Network network, Index input, const PreparedData& data)
    : network_(std::move(network)),
      input_(input),
      uses_cache_(data.uses_cache && CachePart::data().is_on() &&
                  (current_caller() == nullptr || !current_caller()->gives_data)) {
  const Index step = is_uneven() ? shape().size() / shape()[0] : shape().size();
  for (const auto& [name, split] : data.splits) {
    LongArray<Index> rows(split->rows());
    std::iota(rows.begin(), rows.end(), 0);
    LongArray<Index> starts(rows.size() + 1, 1);
    if (is_uneven()) {
      split->gather_lengths(input_, rows, std::span(starts).first(rows.size()));
    }
    std::transform_exclusive_scan(starts.begin(), starts.end(), starts.begin(), Index{0},
                                  std::plus(), [step](Index length) { return length * step; });
    outputs_.push_back({name, split, std::move(starts)});
  }
}

double FrozenBody::output_bytes() const {
  double floats = 0;
  for (const Outputs& outputs : outputs_) {
    floats += static_cast<double>(outputs.starts.back());
  }
  return floats * sizeof(float);
}

double FrozenBody::bytes() const {
  return model().weight_bytes() + Plan::bytes(model(), evaluation_rows(model()), {});
}

std::string FrozenBody::cache_key(const Split& split) const {
  const InputEncoding& input = network_.encoding.inputs[input_];
  const Index width = input.shape().size();
  const Index rows_at_once = 1'000'000 / width + 1;
  std::vector<std::string> hashes(split.rows() / rows_at_once + 1);
  parallel_for(std::ssize(hashes), [&](Index number) {
    std::vector<Index> rows(std::min(rows_at_once, split.rows() - number * rows_at_once));
    std::iota(rows.begin(), rows.end(), number * rows_at_once);
    std::vector<float> values(rows.size() * width);
    std::vector<Index> lengths(rows.size());
    split.gather_input(input_, rows, {values.data(), std::ssize(rows), width});
    if (input.is_uneven()) {
      split.gather_lengths(input_, rows, lengths);
    }
    hashes[number] =
        sha256({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float)}) +
        sha256(fmt::format("{}", fmt::join(lengths, " ")));
  });
  return fmt::format("{} {} {} {} {} {} {}", model().backed_layers().at(0).second->identity(),
                     build_id(), kernels::instruction_set(), static_cast<int>(model().arithmetic()),
                     static_cast<int>(model().inference_precision()), input.shape().text(),
                     fmt::join(hashes, ""));
}

Cells FrozenBody::run_on(const Outputs& outputs) const {
  const LongArray<Index>& starts = outputs.starts;
  LongArray<float> values(starts.back());
  ProgressBar bar(model().backed_layers().at(0).first + " on " + outputs.name,
                  outputs.split->rows(), "rows");
  Evaluator evaluator(network_);
  evaluator.hold_weights();
  evaluator.predict(*outputs.split, [&](const Answers& answers) {
    const ConstTensor batch = answers.plan.output(0);
    for (Index i = 0; i < answers.rows; ++i) {
      const Index row = answers.first_row + i;
      std::copy_n(&batch(i, 0), starts[row + 1] - starts[row], &values[starts[row]]);
    }
    bar.advance(answers.rows);
  });
  return Cells::of(std::move(values));
}

void FrozenBody::compute() {
  for (Outputs& outputs : outputs_) {
    if (outputs.values.data != nullptr) {
      continue;
    }
    const auto derive = [&] {
      if (model().parameters().at(0).values.empty()) {
        network_.model.allocate(network_.seed);
      }
      Conversion made;
      made.data.train.count = outputs.starts.back();
      made.data.train.columns.push_back({.name = "outputs", .cells = run_on(outputs)});
      return made;
    };
    const std::string key = uses_cache_ ? cache_key(*outputs.split) : "";
    outputs.values = derive_once({.key = key}, "outputs", derive).data.train.columns.at(0).cells;
  }
}

double FrozenBody::time_in_place_of_computing() {
  const Split& split = *outputs_.at(0).split;
  const std::vector<Index> sample =
      sample_positions(split.rows(), std::clamp<Index>(evaluation_rows(model()), 4, 64));
  network_.model.allocate(network_.seed);
  Evaluator evaluator(network_);
  evaluator.hold_weights();
  const auto seconds_for = [&](Index rows) {
    const auto start = std::chrono::steady_clock::now();
    evaluator.predict(ChosenRows(split, {sample.begin(), sample.begin() + rows}),
                      [](const Answers&) {});
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  // The first row also reads the weights.
  const double first = seconds_for(1);
  double rows = 0;
  for (Outputs& outputs : outputs_) {
    outputs.values = Cells::of(LongArray<float>(outputs.starts.back()));
    rows += static_cast<double>(outputs.split->rows());
  }
  return first + seconds_for(std::ssize(sample)) * rows / static_cast<double>(sample.size());
}

void FrozenBody::gather(const Split& split, std::span<const Index> rows, Tensor values) const {
  if (const auto* part = dynamic_cast<const ChosenRows*>(&split)) {
    gather(part->whole(), part->in_whole(rows), values);
    return;
  }
  const auto outputs = std::ranges::find_if(
      outputs_, [&split](const Outputs& known) { return known.split.get() == &split; });
  if (outputs == outputs_.end() || outputs->values.data == nullptr) {
    throw std::logic_error("the outputs of a frozen model were not computed for these rows");
  }
  const auto* all = static_cast<const float*>(outputs->values.data);
  for (Index i = 0; i < values.rows; ++i) {
    std::copy(all + outputs->starts[rows[i]], all + outputs->starts[rows[i] + 1], &values(i, 0));
  }
}

void set_frozen_bodies_apart(Setup& setup) {
  const Model& model = setup.network.model;
  Experiment rest = setup.experiment;
  // Starting weights may change a body, and a text has a window at each of its tokens.
  if (rest.batch || !rest.model.weights.empty() || setup.network.encoding.is_language() ||
      setup.total_steps < setup.steps_per_epoch) {
    return;
  }
  std::vector<std::shared_ptr<FrozenBody>> bodies(model.input_count());
  for (Choice<Layer>& layer : rest.model.layers) {
    const std::string name = LayerPlacement::of(layer).name;
    const auto& backed = model.backed_layers();
    const auto is_constant = [&name](const auto& entry) {
      return entry.first == name && entry.second->is_constant();
    };
    const std::optional<int> input =
        std::ranges::any_of(backed, is_constant) ? private_input(model, name) : std::nullopt;
    if (!input || (!rest.training.augment.empty() && model.nodes()[*input].vocabulary == 0)) {
      continue;
    }
    if (const auto body = body_of(setup, layer, *input);
        body->output_bytes() <= most_output_bytes && !body->model().parameters().empty()) {
      bodies[*input] = body;
      layer = stand_in_for(layer);
    }
  }
  if (std::ranges::count(bodies, nullptr) < std::ssize(bodies)) {
    Network above = assemble_network(rest, setup.network.encoding, &setup.data.train(), bodies);
    setup.network.sources = std::move(above.sources);
    setup.network.model = std::move(above.model);
  }
}

}  // namespace netkiln
