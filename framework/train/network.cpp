#include "train/network.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "config/scheduled_values.hpp"
#include "engine/plan.hpp"
#include "support/machine.hpp"
#include "support/text.hpp"
#include "train/batch_stage.hpp"
#include "train/decision.hpp"
#include "train/decision_checks.hpp"
#include "train/formula_loss.hpp"
#include "train/frozen_body.hpp"
#include "train/indices.hpp"
#include "train/stored_run.hpp"
#include "train/weights.hpp"

namespace netkiln {
namespace {

/// `model.inputs` either gives the data's inputs other shapes, or cuts its one input into several.
std::vector<InputSource> input_sources(const Experiment& experiment, const Encoding& encoding,
                                       const Entries<Shape>& inputs) {
  const auto refuse = [&](const std::string& message) {
    return InputError(message, "leave out 'inputs' to use the data's own",
                      experiment.place("model.inputs"));
  };
  std::vector<InputSource> sources;
  double size = 0;
  for (const auto& [name, shape] : inputs) {
    const Index input = encoding.inputs.size() == 1 ? 0 : encoding.find_input(name);
    if (encoding.inputs.size() > 1 &&
        (input < 0 || encoding.inputs[input].shape().size() != shape.size())) {
      throw refuse(fmt::format("the data has no input '{}' of {} values", name, shape.size()));
    }
    if (encoding.inputs[input].is_uneven() && encoding.inputs[input].shape() != shape) {
      throw refuse(
          fmt::format("the rows of '{}' differ in length, so they cannot take another shape",
                      encoding.inputs[input].name));
    }
    sources.push_back(
        {input, encoding.inputs.size() == 1 ? static_cast<Index>(std::min(size, 1e18)) : 0});
    size += static_cast<double>(shape.size());
  }
  if (const Shape row = encoding.inputs[0].shape();
      encoding.inputs.size() == 1 && size != static_cast<double>(row.size())) {
    throw refuse(fmt::format("the model's inputs hold {} values, but a row of the data is {}", size,
                             row.text()));
  }
  return sources;
}

WantedOutput wanted_output(const Experiment& experiment, const HeadSection& section,
                           const Head& head) {
  const bool has_channels = head.meaning != Head::Meaning::classes && head.target.shape.rank() == 3;
  const bool is_grey = head.meaning != Head::Meaning::classes && head.target.shape.rank() == 2 &&
                       head.positions() == 1;
  const bool is_judged = head.meaning != Head::Meaning::values;
  return {section.output,
          "the head '" + head.name() + "'",
          experiment.head_place(head.name(), "output"),
          is_judged ? head.needed * head.positions() : 0,
          !is_judged ? 0 : (has_channels ? head.target.shape.last() : (is_grey ? 1 : head.needed)),
          wanted_loss(head)};
}

/// Adds its fields to the plan's inputs. Unless `refits`, they are as the encoding has them.
std::shared_ptr<BatchStage> add_batch_stage(const Experiment& experiment,
                                            const std::vector<InputSource>& sources, bool refits,
                                            Encoding& encoding, ModelPlan& plan) {
  auto stage = std::make_shared<BatchStage>(experiment, encoding, sources, plan);
  if (refits || encoding.fields.empty()) {
    encoding.fields = stage->describe_fields();
  }
  for (const FieldEncoding& field : encoding.fields) {
    if (field.lengths_of >= std::ssize(sources) || stage->result_named(field.name) < 0) {
      throw InputError(
          fmt::format("the stored field '{}' does not fit the batch stage", field.name),
          "copy the run again", experiment.place("batch"));
    }
    plan.inputs.push_back({.name = field.name,
                           .shape = field.shape,
                           .is_uneven = field.lengths_of >= 0,
                           .is_field = true,
                           .lengths_of = field.lengths_of});
  }
  return stage;
}

/// Adds their outputs to the plan.
std::vector<Head> heads_of(const Experiment& experiment, const Encoding& encoding,
                           ModelPlan& plan) {
  std::vector<Head> heads;
  for (const auto& [name, section] :
       experiment.heads.empty() ? Entries<HeadSection>(1) : experiment.heads) {
    heads.push_back(
        encoding.targets.empty()
            ? Head()
            : Head(section, target_of_head(name, section, encoding.targets.at(heads.size()),
                                           encoding.fields)));
    heads.back().target.head = name;
    heads.back().scheduled_weight = weight_schedule(experiment, name);
    heads.back().weighs_metrics = experiment.training.weighted_metrics;
    plan.outputs.push_back(wanted_output(experiment, section, heads.back()));
  }
  return heads;
}

std::string output_remedy(const Network& network, const Head& head, const Shape& given) {
  if (head.positions() == 1 && given.rank() == 2 && given.last() == head.needed) {
    return "make one row of each sequence, as global_avg_pool1d does";
  }
  if (head.positions() > 1) {
    return fmt::format(
        "end with {} channels for each of the {} positions; if a row has one class, give its label "
        "or a one-hot row",
        head.needed, head.target.shape.text());
  }
  if (head.members > 0) {
    return "end with a member_linear layer of 'units: auto'";
  }
  const InputEncoding& first = network.encoding.inputs[0];
  if (head.meaning != Head::Meaning::classes && head.target.input.empty() &&
      given.size() == first.shape().size() && given.size() > 1) {
    return fmt::format(
        "to learn the input itself, write 'heads: {{copy: {{target: {}, loss: {}}}}}' in place of "
        "'loss'",
        first.name, head.choice.type());
  }
  return fmt::format("end with a dense layer of 'units: {}' or 'units: auto'", head.needed);
}

/// Whether an output of the right size has its positions in the order of the target's.
bool has_positions_of(const Head& head, Shape output) {
  Shape wanted = head.target.shape;
  wanted.dims.push_back(head.needed);
  std::erase(wanted.dims, 1);
  std::erase(output.dims, 1);
  return head.positions() == 1 || output.dims == wanted.dims ||
         (head.needed == 1 ? output.rank() == 1
                           : output.dims == std::vector{head.positions(), head.needed});
}

void check_output(const Network& network, Index number) {
  const Head& head = network.heads[number];
  const std::string& loss = head.choice.type();
  const Node& last = scoring_node(network.model, number);
  if (last.layer && last.choice.type() == head.loss->applies()) {
    throw InputError(fmt::format("the loss '{}' applies {} itself, so it would be applied twice",
                                 loss, last.choice.type()),
                     "remove it: predict still gives probabilities", last.choice.place());
  }
  const Shape& shape = network.model.output(number).shape;
  const bool is_formula_penalty =
      head.meaning == Head::Meaning::values && wanted_loss(head).has_value();
  if (network.model.output(number).lengths != even_rows && head.positions() % shape[0] != 0 &&
      !is_formula_penalty) {
    throw InputError(
        fmt::format(
            "'{}' gives sequences that differ in length, but the loss '{}' has no target for "
            "each of their steps",
            network.model.output_name(number), loss),
        "make one row of each sequence, as global_avg_pool1d does", last.choice.place());
  }
  const Index needed = head.needed * head.positions();
  if (head.meaning == Head::Meaning::values) {
    head.set_up_penalty(shape.size());
    return;
  }
  const bool is_flat = shape.rank() == 1 && head.meaning == Head::Meaning::numbers;
  if (head.members > 0 ? shape.last() == needed
                       : shape.size() == needed && (has_positions_of(head, shape) || is_flat)) {
    return;
  }
  const std::string reason = head.meaning == Head::Meaning::classes
                                 ? fmt::format("{} classes", head.target.targets.class_count())
                                 : "targets of N×" + head.target.shape.text();
  const std::string& name = network.model.output_name(number);
  const std::vector<Node>& nodes = network.model.nodes();
  const auto written = std::ranges::find(nodes, name, &Node::name);
  throw InputError(
      fmt::format("{} '{}'{} gives N×{}, but the loss '{}' needs N×{}{} for {}",
                  head.name().empty() ? "the last layer," : "the layer", name,
                  head.name().empty() ? "," : " of the head '" + head.name() + "'", shape.text(),
                  loss, head.positions() > 1 ? head.target.shape.text() + "×" : "", head.needed,
                  reason),
      output_remedy(network, head, shape),
      (written != nodes.end() ? *written : last).choice.place("units"));
}

}  // namespace

std::vector<const Model*> Network::models() const {
  std::vector<const Model*> all;
  for (const InputSource& source : sources) {
    if (source.body) {
      all.push_back(&source.body->model());
    }
  }
  all.push_back(&model);
  return all;
}

Index Network::parameter_count() const {
  Index count = 0;
  for (const Model* part : models()) {
    count += part->parameter_count();
  }
  return count;
}

Entries<bool> Network::higher_is_better() const {
  Entries<bool> figures{{"loss", false}};
  for (const Head& head : heads) {
    if (!head.name().empty()) {
      figures.emplace_back(headed_name(head.name(), "loss"), false);
    }
    for (const NamedMetric& metric : head.metrics) {
      figures.emplace_back(metric.name, metric.metric->higher_is_better());
    }
  }
  return figures;
}

std::vector<bool> Network::inputs_behind(const std::vector<Index>& outputs) const {
  const std::vector<bool> nodes = model.needed_for(outputs);
  std::vector<bool> inputs(encoding.inputs.size());
  for (std::size_t i = 0; i < sources.size(); ++i) {
    inputs[sources[i].input] = inputs[sources[i].input] || nodes[i];
  }
  for (std::size_t i = 0; i < encoding.fields.size() && batch; ++i) {
    if (const int source = encoding.fields[i].lengths_of;
        source >= 0 && nodes[sources.size() + i]) {
      inputs[sources[source].input] = true;
    }
  }
  return inputs;
}

const Node& scoring_node(const Model& model, Index head) {
  const Node* last = &model.output(head);
  while (last->setup.is_view || last->setup.scores == LayerSetup::Scores::keeps) {
    last = &model.nodes()[last->inputs[0]];
  }
  return *last;
}

Network assemble_network(const Experiment& experiment, Encoding encoding,
                         const Split* training_rows,
                         const std::vector<std::shared_ptr<FrozenBody>>& bodies) {
  if (experiment.model.layers.empty()) {
    throw InputError("the model has no layers", "list them under model.layers",
                     experiment.place("model.layers"));
  }
  ModelPlan plan{experiment.model.layers,
                 {},
                 {},
                 experiment.model.train_only,
                 experiment.place("model.train_only")};
  plan.arithmetic =
      experiment.training.arithmetic == "portable" ? Arithmetic::portable : Arithmetic::native;
  plan.inference_precision = experiment.inference_precision;
  if (const Value* vars = experiment.tree.find("vars")) {
    plan.vars = *vars;
  }
  Entries<Shape> shapes = experiment.model.inputs;
  if (encoding.inputs.empty()) {
    for (const auto& [name, shape] : shapes) {
      encoding.add(plain_array(name, shape.rank() == 0 ? Shape{1} : shape));
    }
  }
  for (std::size_t i = 0; experiment.model.inputs.empty() && i < encoding.inputs.size(); ++i) {
    shapes.emplace_back(encoding.inputs[i].name, encoding.inputs[i].shape());
  }
  std::vector<InputSource> sources = input_sources(experiment, encoding, shapes);
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    const InputEncoding& source = encoding.inputs[sources[i].input];
    plan.inputs.push_back({shapes[i].first, shapes[i].second, source.is_uneven(),
                           source.vocabulary(),
                           shapes[i].second == source.shape() ? source.numbers() : std::nullopt});
    if (i < bodies.size() && bodies[i]) {
      sources[i].body = bodies[i];
      plan.inputs.back() = {shapes[i].first, bodies[i]->shape(), bodies[i]->is_uneven()};
    }
  }
  const std::shared_ptr<BatchStage> batch =
      experiment.batch
          ? add_batch_stage(experiment, sources, training_rows != nullptr, encoding, plan)
          : nullptr;
  std::vector<Head> heads = heads_of(experiment, encoding, plan);
  plan.find_vocabulary = [&](int input) {
    const std::string& name = plan.inputs[input].name;
    Index& count = encoding.vocabularies[name];
    if (count == 0 && training_rows != nullptr) {
      count = plan.inputs[input].is_field
                  ? std::ssize(batch->classes_behind(batch->result_named(name)))
                  : count_indices(encoding, *training_rows, sources[input],
                                  shapes[input].second.size());
    }
    return count;
  };
  std::shared_ptr<const Registry> registry = experiment.registry;
  if (std::ranges::count(plan.layers, "run", &Choice<Layer>::type) > 0) {
    registry = with_stored_runs(registry, encoding);
    for (Choice<Layer>& layer : plan.layers) {
      layer = {layer.value(), *registry};
    }
  }
  Model model(plan);
  for (Index number = 0; number < std::ssize(heads); ++number) {
    Head& head = heads[number];
    const bool has_one_answer = head.meaning != Head::Meaning::values && head.positions() == 1;
    head.members = has_one_answer ? model.output(number).setup.members : 0;
    if (plan.outputs[number].loss) {
      head.loss_model = loss_model(head, model.output(number), plan);
    }
  }
  Network network{experiment.name,    experiment.seed,  registry,         std::move(encoding),
                  std::move(sources), std::move(heads), std::move(model), batch};
  const TrainingSection& training = experiment.training;
  if (training.batch_size.word.empty() && training.evaluate_by_batch.value_or(std::ranges::any_of(
                                              network.model.nodes(), &Node::mixes_rows))) {
    network.measured_together = training.batch_size.value;
  }
  for (Index head = 0; head < std::ssize(network.encoding.targets); ++head) {
    check_output(network, head);
    check_decision_keys(experiment, network.heads[head]);
  }
  // Refusing absurd sizes here keeps all later arithmetic on them in range.
  double row_floats = 0;
  for (const Node& node : network.model.nodes()) {
    row_floats = std::max(row_floats, static_cast<double>(node.shape.size()));
  }
  require_memory(network.model, network.model.weight_bytes() + row_floats * sizeof(float));
  return network;
}

void require_memory(const Model& model, double bytes) {
  const double available = available_memory_bytes();
  if (bytes <= available) {
    return;
  }
  const auto size = [](const Node& node) {
    return node.weight_bytes() + static_cast<double>(node.shape.size()) * sizeof(float);
  };
  const Node& largest = *std::ranges::max_element(model.nodes(), {}, size);
  throw InputError(
      fmt::format(
          "the model needs at least {} of memory, but there is only {}; its largest part is '{}'",
          format_bytes(bytes), format_bytes(available), largest.name),
      "make the layer or the batch smaller",
      (largest.layer ? largest : model.nodes()[model.input_count()]).choice.place());
}

Network restore_network(const Experiment& experiment, const Encoding& encoding,
                        const std::filesystem::path& weights) {
  Network network = assemble_network(experiment, encoding);
  Model& model = network.model;
  const auto has_base = [](const Parameter& parameter) { return parameter.base != nullptr; };
  if (weights.empty() && !std::ranges::all_of(model.parameters(), has_base)) {
    throw InputError("the model has weights, and this experiment does not say what they are",
                     "give a trained run's folder instead, or set model.weights",
                     experiment.place("model"));
  }
  require_memory(model, model.weight_bytes() + Plan::bytes(model, evaluation_rows(model), {}));
  model.allocate(network.seed);
  restore_decisions(
      network, weights.empty() ? StoredDecisions() : load_saved_weights(model, weights), weights);
  return network;
}

}  // namespace netkiln
