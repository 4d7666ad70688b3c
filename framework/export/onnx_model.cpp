#include "export/onnx_model.hpp"

#include <fmt/format.h>

#include "data/statistics.hpp"
#include "export/onnx_graph.hpp"
#include "export/onnx_output.hpp"
#include "formula/layers/derived_layer.hpp"
#include "support/output.hpp"
#include "support/text.hpp"
#include "weights/image_form.hpp"

namespace netkiln {
namespace {

/// Protocol Buffers stop at 2 GiB. The rest is room for the operators and the metadata.
constexpr double most_onnx_weight_bytes = 2e9;

std::string with_row_shape(OnnxGraph& graph, const std::string& rows, const Shape& shape) {
  std::vector<Index> extents = shape.dims;
  extents.insert(extents.begin(), -1);
  return graph.reshaped(rows, extents);
}

std::string lengths_name(const InputEncoding& input) { return input.name + ".lengths"; }

bool is_all_indices(const Network& network, Index input) {
  for (std::size_t i = 0; i < network.sources.size(); ++i) {
    if (network.sources[i].input == input && network.model.nodes()[i].vocabulary == 0) {
      return network.encoding.inputs[input].vocabulary() > 0;
    }
  }
  return std::ranges::count(network.sources, input, &InputSource::input) > 0 ||
         network.encoding.inputs[input].vocabulary() > 0;
}

/// Scales an input, or holds a table's far values within their bounds.
std::string adjusted_input(OnnxGraph& graph, const InputEncoding& input, const std::string& given) {
  graph.begin("preprocess", {given});
  const std::string rows = graph.at_least_one_row(given, input.shape());
  if (const float scale = input.columns[0]->adjustment().scale; scale != 1) {
    const std::string scaled = graph.add("Mul", {rows, graph.scalar(scale)});
    if (const auto form = ImageForm::in(input.columns[0]->column().reading)) {
      graph.add("Div", {graph.add("Sub", {scaled, graph.constant({3}, form->means)}),
                        graph.constant({3}, form->deviations)});
    }
    return graph.result();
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
    graph.add("Min", {graph.add("Max", {rows, graph.constant(shape, lows)}),
                      graph.constant(shape, highs)});
  }
  return graph.result();
}

/// The model's inputs, from the file's, which are those that the heads depend on. Several may take
/// their turns along one flat row.
std::vector<std::string> export_inputs(OnnxGraph& graph, const Network& network,
                                       const std::vector<Index>& heads,
                                       const std::optional<RawColumns>& raw) {
  const std::vector<bool> needed = network.inputs_behind(heads);
  if (raw) {
    require_raw_form(network.encoding, needed);
  }
  std::vector<std::string> rows;
  for (const InputEncoding& input : network.encoding.inputs) {
    if (!needed[rows.size()]) {
      rows.emplace_back();
      continue;
    }
    if (raw && !input.is_array()) {
      rows.push_back(adjusted_input(graph, input, export_columns(graph, input, *raw)));
      continue;
    }
    const bool holds_integers =
        is_all_indices(network, std::ssize(rows)) && input.columns[0]->adjustment().scale == 1;
    graph.add_input(input.name, input.shape(), holds_integers ? OnnxType::i64 : OnnxType::f32);
    if (input.is_uneven()) {
      graph.add_input(lengths_name(input), {}, OnnxType::i64);
    }
    rows.push_back(adjusted_input(graph, input, input.name));
  }
  std::vector<std::string> inputs;
  for (const auto& [source, first, body] : network.sources) {
    const Shape& shape = network.model.nodes()[inputs.size()].shape;
    std::string input = rows[source];
    if (needed[source] && shape != network.encoding.inputs[source].shape()) {
      input = graph.add("Slice", {graph.add("Flatten", {input}), graph.integers({first}),
                                  graph.integers({first + shape.size()}), graph.integers({1})});
      input = with_row_shape(graph, input, shape);
    }
    inputs.push_back(needed[source] && shape.is_image() ? graph.channels_first(input) : input);
  }
  // Whoever runs the model gives it the fields, such as a diffusion model's level of noise.
  const std::vector<bool> is_read = network.model.needed_for(heads);
  while (std::ssize(inputs) < network.model.input_count()) {
    const Node& field = network.model.nodes()[inputs.size()];
    std::string input;
    if (is_read[inputs.size()]) {
      graph.add_input(field.name, field.shape,
                      field.vocabulary > 0 ? OnnxType::i64 : OnnxType::f32);
      graph.begin("preprocess", {field.name});
      input = graph.at_least_one_row(field.name, field.shape);
      input = field.shape.is_image() ? graph.channels_first(input) : input;
    }
    inputs.push_back(input);
  }
  return inputs;
}

/// One for each of the model's Lengths.
std::vector<std::string> export_lengths(OnnxGraph& graph, const Network& network,
                                        const std::vector<Index>& heads) {
  const std::vector<bool> needed = network.inputs_behind(heads);
  std::vector<std::string> all;
  for (const Lengths& lengths : network.model.lengths()) {
    const Index source = network.sources[lengths.input].input;
    const InputEncoding& input = network.encoding.inputs[source];
    if (!needed[source]) {
      all.emplace_back();
      continue;
    }
    const std::string given =
        graph.at_least_one_row(lengths_name(input), {}, graph.integers({input.shape()[0]}));
    all.push_back(network.model.nodes()[lengths.input].lengths == std::ssize(all)
                      ? given
                      : graph.add("Gather", {graph.integers(lengths.by_input_length), given}));
  }
  return all;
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

/// Padding may hold anything, and a table has no row for that.
std::string with_zero_indices(OnnxGraph& graph, const Shape& shape) {
  const std::string steps = graph.reshaped(graph.input(), {-1, shape[0], shape.size() / shape[0]});
  return with_row_shape(
      graph, graph.add("Where", {graph.real_steps(shape[0]), steps, graph.integers({0})}), shape);
}

void export_formula(OnnxGraph& graph, const Model& model, const Node& node,
                    const std::vector<std::string>& all_lengths) {
  std::vector<std::string> lengths;
  for (const int input : node.inputs) {
    const int own = model.nodes()[input].lengths;
    lengths.push_back(own == even_rows ? "" : all_lengths[own]);
  }
  try {
    node.derived->export_onnx(graph, lengths);
  } catch (const InputError& error) {
    throw node.choice.locate(error, fmt::format("layer '{}': ", node.name));
  }
}

/// Returns whether it could. A layer that was set up for one step gets all steps as its rows.
bool export_layer(OnnxGraph& graph, const Model& model, const Node& node,
                  const std::vector<std::string>& results,
                  const std::vector<std::string>& all_lengths) {
  const int lengths = model.nodes()[node.inputs[0]].lengths;
  const bool sees_one_step = lengths != even_rows && node.layer->sees() == Sees::steps;
  std::vector<std::string> inputs;
  for (const int input : node.inputs) {
    const Shape& seen = node.setup.inputs[inputs.size()];
    std::string rows = results[input];
    if (lengths != even_rows && node.layer->reads_indices()) {
      graph.begin(node.name, {rows}, {}, all_lengths[lengths]);
      rows = with_zero_indices(graph, model.nodes()[input].shape);
    }
    inputs.push_back(sees_one_step ? with_row_shape(graph, rows, seen) : rows);
  }
  std::vector<NamedTensor> parameters;
  parameters.reserve(node.table_positions.size());
  for (const int position : node.table_positions) {
    const Parameter& parameter = model.parameters()[position];
    parameters.push_back({parameter.name, parameter.spec.shape, parameter.values});
  }
  graph.begin(node.name, std::move(inputs), std::move(parameters),
              lengths == even_rows || sees_one_step ? "" : all_lengths[lengths]);
  if (node.derived != nullptr) {
    export_formula(graph, model, node, all_lengths);
    return true;
  }
  const bool is_exported = node.layer->export_onnx(graph);
  if (sees_one_step) {
    with_row_shape(graph, graph.result(), node.shape);
  }
  return is_exported;
}

/// Returns each node's result.
std::vector<std::string> export_layers(OnnxGraph& graph, const Model& model,
                                       const std::vector<bool>& needed,
                                       std::vector<std::string> results,
                                       const std::vector<std::string>& lengths) {
  std::vector<Diagnostic> refusals;
  for (const Node& node : std::span(model.nodes()).subspan(results.size())) {
    if (needed[results.size()] && !export_layer(graph, model, node, results, lengths)) {
      refusals.push_back(
          {fmt::format("layer '{}' cannot be exported: its type, '{}', has no ONNX form", node.name,
                       node.choice.type()),
           "give the plugin an export_onnx method, and name its file with --plugin",
           node.choice.place()});
    }
    results.push_back(graph.result());
  }
  if (!refusals.empty()) {
    throw InputError(std::move(refusals));
  }
  return results;
}

}  // namespace

std::string onnx_model(const Network& network, const std::optional<RawColumns>& raw) {
  const Model& model = network.model;
  if (model.weight_bytes() > most_onnx_weight_bytes) {
    throw InputError(
        "the weights take " + format_bytes(model.weight_bytes()) + ", but an ONNX file holds 2 GB",
        "load the run's model.safetensors instead");
  }
  OnnxGraph graph(network.name);
  const std::vector<Index> heads = exported_heads(network);
  const std::vector<std::string> inputs = export_inputs(graph, network, heads, raw);
  const std::vector<std::string> lengths = export_lengths(graph, network, heads);
  const std::vector<std::string> results =
      export_layers(graph, model, model.needed_for(heads), inputs, lengths);
  for (const Index head : heads) {
    const int own = model.output(head).lengths;
    graph.begin("postprocess", {results[model.outputs()[head]]}, {},
                own == even_rows ? "" : lengths[own]);
    export_output(graph, network, head);
  }
  return graph.finish({{"encoding", network.encoding.to_json()}});
}

void export_onnx(const Network& network, const std::filesystem::path& out,
                 const std::optional<RawColumns>& raw) {
  // The model's producer_name, as Protocol Buffers spell it.
  constexpr std::string_view signature = "\x12\x07netkiln";
  require_ending(out, {".onnx"});
  save_output(out, onnx_model(network, raw), signature);
}

}  // namespace netkiln
