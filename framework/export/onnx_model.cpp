#include "export/onnx_model.hpp"

#include <fmt/format.h>

#include "data/statistics.hpp"
#include "export/onnx_graph.hpp"
#include "export/onnx_output.hpp"
#include "support/output.hpp"
#include "support/text.hpp"

namespace netkiln {
namespace {

/// Protocol Buffers stop at 2 GiB. The rest is room for the operators and the metadata.
constexpr double most_onnx_weight_bytes = 2e9;

std::string with_row_shape(OnnxGraph& graph, const std::string& rows, const Shape& shape) {
  std::vector<Index> extents = shape.dims;
  extents.insert(extents.begin(), -1);
  return graph.add("Reshape", {rows, graph.integers(extents)});
}

/// Scales an input, or holds a table's far values within their bounds.
std::string adjusted_input(OnnxGraph& graph, const InputEncoding& input) {
  graph.add_input(input.name, input.shape());
  graph.begin("preprocess", {input.name});
  if (const float scale = input.columns[0]->adjustment().scale; scale != 1) {
    return graph.add("Mul", {input.name, graph.scalar(scale)});
  }
  const Adjustment none;
  std::vector<float> lows;
  std::vector<float> highs;
  for (std::size_t i = 0; i < input.columns.size() && !input.is_array(); ++i) {
    const Index width = input.columns[i]->shape().size();
    lows.push_back(input.columns[i]->adjustment().low);
    highs.push_back(input.columns[i]->adjustment().high);
    lows.insert(lows.end(), width - 1, none.low);
    highs.insert(highs.end(), width - 1, none.high);
  }
  if (std::ranges::count(lows, none.low) < std::ssize(lows)) {
    const Shape shape{std::ssize(lows)};
    graph.add("Min", {graph.add("Max", {input.name, graph.constant(shape, lows)}),
                      graph.constant(shape, highs)});
  }
  return graph.result();
}

/// The model's inputs, from the file's, which are those that the heads depend on. Several may take
/// their turns along one flat row.
std::vector<std::string> export_inputs(OnnxGraph& graph, const Network& network,
                                       const std::vector<Index>& heads) {
  const std::vector<bool> needed = network.inputs_behind(heads);
  std::vector<std::string> rows;
  for (const InputEncoding& input : network.encoding.inputs) {
    rows.push_back(needed[rows.size()] ? adjusted_input(graph, input) : "");
  }
  std::vector<std::string> inputs;
  for (const auto& [source, first] : network.sources) {
    const Shape& shape = network.model.nodes()[inputs.size()].shape;
    std::string input = rows[source];
    if (needed[source] && shape != network.encoding.inputs[source].shape()) {
      input = graph.add("Slice", {graph.add("Flatten", {input}), graph.integers({first}),
                                  graph.integers({first + shape.size()}), graph.integers({1})});
      input = with_row_shape(graph, input, shape);
    }
    inputs.push_back(needed[source] && shape.is_image() ? graph.channels_first(input) : input);
  }
  return inputs;
}

/// A penalty is only for training, unless there is nothing else.
std::vector<Index> exported_heads(const Network& network) {
  std::vector<Index> heads = all_rows(std::ssize(network.heads));
  const auto is_penalty = [&](Index head) {
    return network.heads[head].meaning == Head::Meaning::values;
  };
  if (!std::ranges::all_of(heads, is_penalty)) {
    std::erase_if(heads, is_penalty);
  }
  return heads;
}

void begin_layer(OnnxGraph& graph, const Model& model, const Node& node,
                 const std::vector<std::string>& results) {
  std::vector<std::string> inputs;
  inputs.reserve(node.inputs.size());
  for (const int input : node.inputs) {
    inputs.push_back(results[input]);
  }
  std::vector<NamedTensor> parameters;
  parameters.reserve(node.table_positions.size());
  for (const int position : node.table_positions) {
    const Parameter& parameter = model.parameters()[position];
    parameters.push_back({parameter.name, parameter.spec.shape, parameter.values});
  }
  graph.begin(node.name, std::move(inputs), std::move(parameters));
}

/// Returns each node's result.
std::vector<std::string> export_layers(OnnxGraph& graph, const Model& model,
                                       const std::vector<bool>& needed,
                                       std::vector<std::string> results) {
  std::vector<Diagnostic> refusals;
  for (const Node& node : std::span(model.nodes()).subspan(results.size())) {
    begin_layer(graph, model, node, results);
    if (needed[results.size()] && !node.layer->export_onnx(graph)) {
      refusals.push_back(
          {fmt::format("layer '{}' cannot be exported: its type, '{}', has no ONNX form", node.name,
                       node.choice.type()),
           "give the plugin an export_onnx method and train again", node.choice.place()});
    }
    results.push_back(graph.result());
  }
  if (!refusals.empty()) {
    throw InputError(std::move(refusals));
  }
  return results;
}

}  // namespace

std::string onnx_model(const Network& network) {
  const Model& model = network.model;
  if (model.weight_bytes() > most_onnx_weight_bytes) {
    throw InputError(
        "the weights take " + format_bytes(model.weight_bytes()) + ", but an ONNX file holds 2 GB",
        "load the run's model.safetensors instead");
  }
  OnnxGraph graph(network.name);
  const std::vector<Index> heads = exported_heads(network);
  const std::vector<std::string> results =
      export_layers(graph, model, model.needed_for(heads), export_inputs(graph, network, heads));
  for (const Index head : heads) {
    graph.begin("postprocess", {results[model.outputs()[head]]});
    export_output(graph, network, head);
  }
  return graph.finish({{"encoding", network.encoding.to_json()}});
}

void export_onnx(const Network& network, const std::filesystem::path& out) {
  // The model's producer_name, as Protocol Buffers spell it.
  constexpr std::string_view signature = "\x12\x07netkiln";
  require_ending(out, {".onnx"});
  save_output(out, onnx_model(network), signature);
}

}  // namespace netkiln
