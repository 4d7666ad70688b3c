#include "export/onnx_model.hpp"

#include <fmt/format.h>

#include "data/input_encoding.hpp"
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

/// The model's inputs, from the file's one. Several take their turns along the flat row.
std::vector<std::string> export_inputs(OnnxGraph& graph, const Network& network) {
  graph.begin("preprocess", {OnnxGraph::input_name});
  const Encoding& encoding = network.encoding;
  if (encoding.inputs && encoding.inputs->scale != 1) {
    graph.add("Mul", {graph.result(), graph.scalar(encoding.inputs->scale)});
  }
  const std::string row = graph.result();
  std::vector<std::string> inputs;
  Index first = 0;
  for (const Node& node : std::span(network.model.nodes()).first(network.model.input_count())) {
    std::string input = row;
    if (node.shape != encoding.input_shape) {
      const Index end = first + node.shape.size();
      input = graph.add("Slice", {graph.add("Flatten", {row}), graph.integers({first}),
                                  graph.integers({end}), graph.integers({1})});
      input = with_row_shape(graph, input, node.shape);
      first = end;
    }
    inputs.push_back(node.shape.rank() == 3 ? graph.channels_first(input) : input);
  }
  return inputs;
}

void begin_layer(OnnxGraph& graph, const Node& node, const std::vector<std::string>& results) {
  std::vector<std::string> inputs;
  inputs.reserve(node.inputs.size());
  for (const int input : node.inputs) {
    inputs.push_back(results[input]);
  }
  std::vector<NamedTensor> parameters;
  for (const ParameterSpec& parameter : node.setup.parameters) {
    parameters.push_back(
        {node.name + '.' + parameter.name, parameter.shape, node.parameters[parameters.size()]});
  }
  graph.begin(node.name, std::move(inputs), std::move(parameters));
}

/// Returns the model's output.
std::string export_layers(OnnxGraph& graph, const Model& model, std::vector<std::string> results) {
  std::vector<Diagnostic> refusals;
  for (const Node& node : std::span(model.nodes()).subspan(results.size())) {
    begin_layer(graph, node, results);
    if (!node.layer->export_onnx(graph)) {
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
  return results.back();
}

}  // namespace

std::string onnx_model(const Network& network) {
  const Model& model = network.model;
  if (model.weight_bytes() > most_onnx_weight_bytes) {
    throw InputError(
        "the weights take " + format_bytes(model.weight_bytes()) + ", but an ONNX file holds 2 GB",
        "load the run's model.safetensors instead");
  }
  OnnxGraph graph(network.experiment.name, network.encoding.input_shape);
  graph.begin("postprocess", {export_layers(graph, model, export_inputs(graph, network))});
  const Index width = export_output(graph, network);
  return graph.finish({width}, {{"encoding", network.encoding.to_json()}});
}

void export_onnx(const Network& network, const std::filesystem::path& out) {
  // The model's producer_name, as Protocol Buffers spell it.
  constexpr std::string_view signature = "\x12\x07netkiln";
  require_ending(out, {".onnx"});
  save_output(out, onnx_model(network), signature);
}

}  // namespace netkiln
