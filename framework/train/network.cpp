#include "train/network.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "engine/plan.hpp"
#include "support/machine.hpp"
#include "support/text.hpp"
#include "train/weights.hpp"

namespace netkiln {
namespace {

Entries<Shape> model_inputs(const Experiment& experiment, const Shape& row) {
  const Entries<Shape>& written = experiment.model.inputs;
  if (written.empty()) {
    return {{"input", row}};
  }
  double size = 0;
  for (const auto& input : written) {
    size += static_cast<double>(input.second.size());
  }
  if (experiment.dataset && size != static_cast<double>(row.size())) {
    throw InputError(fmt::format("the model's inputs hold {} values, but a row of the data is {}",
                                 size, row.text()),
                     "leave out 'inputs' to use the data's own shape",
                     experiment.place("model.inputs"));
  }
  return written;
}

/// Calls `setup`, and shows its mistakes at the component.
template <class Function>
auto set_up_at(const AnyChoice& choice, const std::string& kind, Function setup) {
  try {
    return setup();
  } catch (const InputError& error) {
    throw choice.locate(error, fmt::format("{} '{}': ", kind, choice.type()));
  }
}

std::vector<NamedMetric> make_metrics(const Experiment& experiment, const Targets& targets) {
  const auto word = [](TargetKind kind) {
    return kind == TargetKind::classes ? "classes" : "numbers";
  };
  std::vector<NamedMetric> metrics;
  for (const Choice<Metric>& choice : experiment.metrics) {
    auto metric = choice.make();
    if (metric->needs() != targets.kind) {
      throw InputError(
          fmt::format("the metric '{}' needs {}, but the loss '{}' reads the targets as {}",
                      choice.type(), word(metric->needs()), experiment.loss.type(),
                      word(targets.kind)),
          "choose another metric or another loss", choice.place());
    }
    set_up_at(choice, "metric", [&] { metric->setup(targets); });
    metrics.push_back({choice.type(), std::move(metric)});
  }
  return metrics;
}

void check_output(const Network& network, Index needed) {
  const Node& output = network.model.output();
  const std::string& loss = network.experiment.loss.type();
  const Node& last = scoring_node(network.model);
  if (last.layer && last.choice.type() == network.loss->applies()) {
    throw InputError(fmt::format("the loss '{}' applies {} itself, so it would be applied twice",
                                 loss, last.choice.type()),
                     "remove it: predict still gives probabilities", last.choice.place());
  }
  if (output.shape.size() != needed) {
    const Targets& targets = network.encoding.targets;
    const std::string reason = targets.kind == TargetKind::classes
                                   ? fmt::format("{} classes", targets.class_count())
                                   : fmt::format("targets of N×{}", targets.width);
    throw InputError(
        fmt::format("the last layer, '{}', gives N×{}, but the loss '{}' needs N×{} for {}",
                    network.model.output_name(), output.shape.text(), loss, needed, reason),
        fmt::format("end with a dense layer of 'units: {}' or 'units: auto'", needed),
        network.experiment.model.layers.back().place("units"));
  }
}

void allocate_for_evaluation(Network& network) {
  require_memory(network, network.model.weight_bytes() +
                              Plan::bytes(network.model, evaluation_rows(network.model), {}));
  network.model.allocate(network.experiment.seed);
}

}  // namespace

const Node& scoring_node(const Model& model) {
  const Node* last = &model.output();
  while (last->setup.is_view || last->choice.type() == "dropout") {
    last = &model.nodes()[last->inputs[0]];
  }
  return *last;
}

Network assemble_network(const Experiment& experiment, const Encoding& encoding) {
  const bool has_targets = experiment.loss && experiment.dataset;
  std::unique_ptr<Loss> loss = has_targets ? experiment.loss.make() : nullptr;
  const Index needed =
      loss ? set_up_at(experiment.loss, "loss", [&] { return loss->setup(encoding.targets); }) : 0;
  if (experiment.model.layers.empty()) {
    throw InputError("the model has no layers", "list them under model.layers",
                     experiment.place("model.layers"));
  }
  Network network{
      experiment, encoding, std::move(loss),
      has_targets ? make_metrics(experiment, encoding.targets) : std::vector<NamedMetric>{},
      Model(experiment.model.layers, model_inputs(experiment, encoding.input_shape), needed)};
  if (network.loss) {
    check_output(network, needed);
  }
  // Refusing absurd sizes here keeps all later arithmetic on them in range.
  double row_floats = 0;
  for (const Node& node : network.model.nodes()) {
    row_floats = std::max(row_floats, static_cast<double>(node.shape.size()));
  }
  require_memory(network, network.model.weight_bytes() + row_floats * sizeof(float));
  return network;
}

void require_memory(const Network& network, double bytes) {
  const double available = available_memory_bytes();
  if (bytes <= available) {
    return;
  }
  const auto size = [](const Node& node) {
    return node.weight_bytes() + static_cast<double>(node.shape.size()) * sizeof(float);
  };
  const Node& largest = *std::ranges::max_element(network.model.nodes(), {}, size);
  throw InputError(
      fmt::format(
          "the model needs at least {} of memory, but there is only {}; its largest part is '{}'",
          format_bytes(bytes), format_bytes(available), largest.name),
      "make the layer or the batch smaller",
      largest.layer ? largest.choice.place() : network.experiment.place("model"));
}

Index evaluation_rows(const Model& model) {
  constexpr double budget_bytes = 32e6;
  constexpr double most_rows = 512;
  const MemoryPlan plan(model, Partition(model, 1, false));
  double row_bytes = 0;
  for (const MemoryPlan::BufferSpec& buffer : plan.buffers()) {
    row_bytes += static_cast<double>(buffer.width) * sizeof(float);
  }
  return static_cast<Index>(
      std::bit_floor(static_cast<unsigned>(std::clamp(budget_bytes / row_bytes, 1.0, most_rows))));
}

Network restore_network(const Experiment& experiment, const Encoding& encoding,
                        const std::filesystem::path& weights) {
  Network network = assemble_network(experiment, encoding);
  allocate_for_evaluation(network);
  load_saved_weights(network.model, weights);
  return network;
}

Network untrained_network(const Experiment& experiment) {
  Network network = assemble_network(
      experiment, experiment.dataset ? prepare_data(experiment).encoding : Encoding{});
  if (!experiment.dataset) {
    const Model& model = network.model;
    network.encoding.input_shape =
        model.input_count() == 1 ? model.nodes()[0].shape : Shape{model.input_width()};
  }
  if (experiment.model.weights.empty() && network.model.weight_bytes() > 0) {
    throw InputError("the model has weights, and this experiment does not say what they are",
                     "give a trained run's folder instead, or set model.weights",
                     experiment.place("model"));
  }
  allocate_for_evaluation(network);
  if (!experiment.model.weights.empty()) {
    load_saved_weights(network.model, experiment.model.weights.text);
  }
  return network;
}

}  // namespace netkiln
