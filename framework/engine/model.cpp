#include "engine/model.hpp"

#include <fnmatch.h>

#include <netkiln/host.hpp>

#include "engine/graph_builder.hpp"
#include "engine/memory_plan.hpp"
#include "formula/layers/derived_layer.hpp"
#include "weights/base_tensor.hpp"

namespace netkiln {

bool Node::learns() const {
  return !frozen && std::ranges::any_of(setup.parameters, &ParameterSpec::learned);
}

bool Node::keeps_state() const {
  return !frozen && !std::ranges::all_of(setup.parameters, &ParameterSpec::learned);
}

bool Node::mixes_rows() const { return derived != nullptr && derived->mixes_rows(); }

Index Node::parameter_count() const {
  Index count = 0;
  for (const ParameterSpec& parameter : setup.parameters) {
    count += parameter.learned ? parameter.shape.size() : 0;
  }
  return count;
}

double Node::flops() const {
  if (!layer || setup.is_view || target_of >= 0) {
    return 0;
  }
  return setup.flops > 0 ? setup.flops * static_cast<double>(input_steps)
                         : static_cast<double>(shape.size());
}

double Node::weight_bytes() const {
  double floats = 0;
  for (const ParameterSpec& parameter : setup.parameters) {
    floats += static_cast<double>(parameter.shape.size());
  }
  return floats * sizeof(float);
}

Model::Model(const ModelPlan& plan)
    : plan_(plan),
      graph_(GraphBuilder(plan).build()),
      input_count_(static_cast<int>(plan.inputs.size())),
      wanted_outputs_(static_cast<int>(plan.outputs.size())),
      arithmetic_(plan.arithmetic) {
  plan_.find_vocabulary = {};
}

int Model::watch(const std::string& name) {
  const auto found = graph_.results.find(name);
  if (found == graph_.results.end()) {
    std::vector<std::string> known;
    for (const auto& result : graph_.results) {
      known.push_back(result.first);
    }
    throw InputError("the model has no layer '" + name + "'", suggest(name, known));
  }
  graph_.outputs.push_back(found->second);
  graph_.output_names.push_back(name);
  return static_cast<int>(graph_.outputs.size()) - 1;
}

std::vector<bool> Model::needed_for(const std::vector<Index>& numbers) const {
  std::vector<bool> needed(nodes().size());
  for (const Index number : numbers) {
    needed[outputs()[number]] = true;
  }
  for (Index position = std::ssize(needed) - 1; position >= 0; --position) {
    for (const int input : nodes()[position].inputs) {
      needed[input] = needed[input] || needed[position];
    }
  }
  return needed;
}

bool Model::learns(const Parameter& parameter) const {
  return parameter.spec.learned && !nodes()[parameter.uses[0].node].frozen;
}

Index Model::parameter_count() const {
  Index count = 0;
  for (const Parameter& parameter : parameters()) {
    count += parameter.spec.learned ? parameter.spec.shape.size() : 0;
  }
  return count;
}

double Model::weight_bytes() const {
  double floats = 0;
  for (const Parameter& parameter : parameters()) {
    floats += static_cast<double>(parameter.spec.shape.size());
  }
  return floats * sizeof(float);
}

// One buffer holds them all, so that it can have huge pages, which are far quicker to get.
void Model::copy_bases() {
  std::vector<std::pair<Parameter*, Index>> copies;
  Index floats = 0;
  for (Parameter& parameter : graph_.parameters) {
    parameter.values = is_borrowed(parameter) ? parameter.base->in_place() : std::span<float>();
    if (parameter.base && parameter.values.empty()) {
      copies.emplace_back(&parameter, floats);
      floats += MemoryPlan::padded(parameter.spec.shape.size());
    }
  }
  if (copies.empty()) {
    return;
  }
  const std::span<float> all = storage_.emplace_back(Buffer::unfilled(floats)).all();
  parallel_for(std::ssize(copies), [&](Index number) {
    const auto [parameter, start] = copies[number];
    parameter->values = all.subspan(start, parameter->spec.shape.size());
    parameter->base->copy_to(parameter->values);
  });
}

void Model::allocate(Index seed) {
  storage_.clear();
  copy_bases();
  for (Parameter& parameter : graph_.parameters) {
    if (parameter.base) {
      continue;
    }
    const ParameterSpec& spec = parameter.spec;
    parameter.values = storage_.emplace_back(spec.shape.size()).all();
    if (!spec.initializer) {
      std::ranges::fill(parameter.values, spec.value);
      continue;
    }
    // A layer may name an initializer that no option has bound to the registry.
    const Choice<Initializer> initializer(spec.initializer.value(),
                                          nodes()[parameter.uses[0].node].choice.registry());
    initializer.make()->fill({parameter.values, spec.shape, spec.fan_in, spec.fan_out,
                              Random(seed, "initialize", parameter.name)});
  }
  hand_out_parameters();
}

void Model::detach(int position) {
  Parameter& parameter = graph_.parameters[position];
  if (parameter.values.empty() || parameter.values.data() == parameter.base->in_place().data()) {
    parameter.values = storage_.emplace_back(parameter.spec.shape.size()).all();
  }
  parameter.base.reset();
  hand_out_parameters();
}

bool Model::is_borrowed(const Parameter& parameter) const {
  return parameter.base && nodes()[parameter.uses[0].node].frozen;
}

void Model::forget_bases(int node) const {
  for (const int position : nodes()[node].table_positions) {
    if (const Parameter& parameter = parameters()[position]; is_borrowed(parameter)) {
      parameter.base->forget();
    }
  }
}

Model Model::for_generating(int growing_input) const {
  ModelPlan plan = plan_;
  plan.growing_input = growing_input;
  plan.inputs[growing_input].is_uneven = plan.is_generating = true;
  // Only native arithmetic has a fast matmul of one row with weights as they lie.
  constexpr double most_cached_bytes = 128e6;
  plan.streams_weights = arithmetic_ == Arithmetic::native && weight_bytes() > most_cached_bytes;
  plan.find_vocabulary = [this](int input) { return nodes()[input].vocabulary; };
  Model model(plan);
  for (std::size_t i = 0; i < parameters().size(); ++i) {
    model.graph_.parameters.at(i).values = parameters()[i].values;
  }
  model.hand_out_parameters();
  return model;
}

void Model::hand_out_parameters() {
  for (Node& node : graph_.nodes) {
    node.parameters.clear();
    for (const int position : node.table_positions) {
      node.parameters.push_back(parameters()[position].values);
    }
  }
}

std::vector<NamedTensor> Model::tensors() const {
  std::vector<NamedTensor> tensors;
  for (const Parameter& parameter : parameters()) {
    if (!is_borrowed(parameter)) {
      tensors.push_back({parameter.name, parameter.spec.shape, parameter.values});
    }
  }
  return tensors;
}

bool name_matches(const std::string& pattern, const std::string& name) {
  return fnmatch(pattern.c_str(), name.c_str(), 0) == 0 || pattern == name;
}

}  // namespace netkiln
