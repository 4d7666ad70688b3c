#include "export/onnx_columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "data/encoders/cycles.hpp"
#include "data/labels.hpp"
#include "formats/dictionary.hpp"
#include "formats/numbers.hpp"
#include "formats/spelling.hpp"
#include "formats/table/text_column.hpp"
#include "support/messages.hpp"

// The encoders again as operators, from what they save and docs/export.md describes.

namespace netkiln {
namespace {

/// Adds an input with one value a row, and returns it as batch × 1.
std::string add_column(OnnxGraph& graph, const Column& column, OnnxType type) {
  std::string name = column.name;
  for (int repeat = 1; graph.has_input(name); ++repeat) {
    name = fmt::format("{}.{}", column.name, repeat);
  }
  graph.add_input(name, {}, type);
  graph.begin("encode", {name});
  return graph.add("Unsqueeze", {name, graph.integers({1})});
}

/// 1 where a row's index is each of `count` numbers from `first`.
std::string one_hot(OnnxGraph& graph, const std::string& indices, Index first, Index count) {
  std::vector<Index> numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return graph.cast(graph.add("Equal", {indices, graph.integers(numbers)}), OnnxType::f32);
}

/// How a program writes a category again once it has taken it for a number or a truth value.
std::vector<std::string> respellings(const std::string& text) {
  if (const std::string word = folded(text); word == "true" || word == "false") {
    return word == "true" ? std::vector<std::string>{"True", "TRUE", "true"}
                          : std::vector<std::string>{"False", "FALSE", "false"};
  }
  const std::optional<double> number = plain_number(text);
  if (!number) {
    return {};
  }
  const std::string shortest = fmt::format("{}", *number);
  return {shortest, shortest.find_first_of(".e") == std::string::npos ? shortest + ".0" : shortest};
}

/// Each category from 1, and the other spellings that programs give to one or to a missing value.
Entries<Index> category_numbers(const Column& column, const RawColumns& raw) {
  const std::vector<std::string> missing = missing_marks_of(raw.options, column.name);
  Dictionary spellings;
  for (const std::string& text : column.texts) {
    spellings.add(text);
  }
  for (const char* text : {"", "NA", "na", "N/A", "n/a", "NaN", "nan", "null", "NULL", "Null", "?",
                           "<NA>", "\\N", "#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!"}) {
    spellings.add(text);
  }
  for (const std::string& mark : missing) {
    spellings.add(mark);
    for (const std::string& other : respellings(mark)) {
      spellings.add(other);
    }
  }
  const std::vector<std::string> cells = spellings.texts();
  const TextMeanings meanings =
      interpret_texts(cells, {.known = &column.texts}, {}, MissingMarks(missing));
  const std::vector<Index> categories = match_loosely(meanings.texts, column.texts);
  const Index of_missing = match_loosely({""}, column.texts)[0];
  Entries<Index> numbers;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const double text = meanings.positions[i];
    numbers.emplace_back(
        cells[i], 1 + (std::isnan(text) ? of_missing : categories[static_cast<Index>(text)]));
  }
  for (Index i = 0; i < std::ssize(column.texts); ++i) {
    for (const std::string& other : respellings(column.texts[i])) {
      if (spellings.add(other) == std::ssize(numbers)) {
        numbers.emplace_back(other, i + 1);
      }
    }
  }
  return numbers;
}

std::string export_categories(OnnxGraph& graph, const Column& column, const RawColumns& raw) {
  const std::string indices =
      graph.look_up(add_column(graph, column, OnnxType::text), category_numbers(column, raw));
  return column.is_embedded ? indices : one_hot(graph, indices, 1, std::ssize(column.texts));
}

/// Of 64-bit numbers.
std::string missing_among(OnnxGraph& graph, const std::string& values, const MissingMarks& marks) {
  const std::string is_nan = graph.add("IsNaN", {values});
  std::string missing = graph.add("Or", {is_nan, graph.add("IsInf", {values})});
  for (const double mark : marks.values()) {
    missing = graph.add("Or", {missing, graph.add("Equal", {values, graph.wide_constant({mark})})});
  }
  return missing;
}

/// The standardized value and the bins, rounded at the same steps as by the encoder.
std::vector<std::string> export_quantity(OnnxGraph& graph, std::string values,
                                         const nlohmann::json& json) {
  const bool is_wide = json.value("wide", false);
  const auto constant = [&](const std::vector<double>& numbers) {
    return is_wide ? graph.wide_constant(numbers)
                   : graph.constant({std::ssize(numbers)},
                                    std::vector<float>(numbers.begin(), numbers.end()));
  };
  values = is_wide ? values : graph.cast(values, OnnxType::f32);
  const auto rise = [&](const std::vector<double>& from, const std::vector<double>& by) {
    const std::string above = graph.add("Sub", {values, constant(from)});
    return graph.cast(graph.add("Div", {above, constant(by)}), OnnxType::f32);
  };
  std::vector parts{rise({json.at("mean").get<double>()}, {json.at("deviation").get<double>()})};
  if (const auto edges = json.at("edges").get<std::vector<double>>(); !edges.empty()) {
    std::vector<double> widths(edges.size() - 1);
    std::transform(edges.begin() + 1, edges.end(), edges.begin(), widths.begin(), std::minus());
    parts.push_back(graph.add("Clip", {rise(std::vector(edges.begin(), edges.end() - 1), widths),
                                       graph.scalar(0), graph.scalar(1)}));
  }
  return parts;
}

std::string export_cycle(OnnxGraph& graph, const std::string& whole_seconds, const Cycle& cycle) {
  const std::string seconds =
      graph.add("Mod", {graph.add("Add", {whole_seconds, graph.integers({cycle.head_start})}),
                        graph.integers({cycle.seconds})});
  if (cycle.waves == 0) {
    return one_hot(graph, graph.add("Div", {seconds, graph.integers({seconds_in_a_day})}), 0,
                   cycle.width());
  }
  std::vector<float> paces;
  for (Index wave = 1; wave <= cycle.waves; ++wave) {
    paces.push_back(cycle.pace(wave));
  }
  const std::string angles =
      graph.add("Mul", {graph.cast(seconds, OnnxType::f32), graph.constant({cycle.waves}, paces)});
  return graph.add("Concat", {graph.add("Sin", {angles}), graph.add("Cos", {angles})},
                   {{"axis", Index{1}}});
}

std::vector<std::string> export_number(OnnxGraph& graph, const Encoder& encoder,
                                       const RawColumns& raw) {
  const nlohmann::json json = save_encoder(encoder);
  const Column::Kind kind = encoder.column().kind;
  const std::string given = add_column(graph, encoder.column(), OnnxType::f64);
  if (json.value("empty", false)) {
    return {graph.add("ConstantOfShape", {graph.add("Shape", {given})})};
  }
  const double seconds_in_unit = kind == Column::Kind::date ? seconds_in_a_day : 3600;
  const std::string values =
      kind == Column::Kind::number
          ? given
          : graph.add("Div", {given, graph.wide_constant({seconds_in_unit})});
  const std::string missing = missing_among(
      graph, values, MissingMarks(missing_marks_of(raw.options, encoder.column().name)));
  std::vector<std::string> parts = export_quantity(
      graph,
      graph.add("Where", {missing, graph.wide_constant({json.at("mean").get<double>()}), values}),
      json);
  if (json.at("marks_missing").get<bool>()) {
    parts.push_back(graph.cast(missing, OnnxType::f32));
  }
  if (json.contains("cycles")) {
    const std::string known = graph.add("Where", {missing, graph.wide_constant({0.0}), given});
    const std::string seconds = graph.cast(graph.add("Round", {known}), OnnxType::i64);
    for (const nlohmann::json& name : json.at("cycles")) {
      const std::string cycle = export_cycle(graph, seconds, cycle_named(name.get<std::string>()));
      parts.push_back(graph.add("Where", {missing, graph.scalar(0), cycle}));
    }
  }
  return parts;
}

}  // namespace

RawColumns raw_columns_of(const Choice<Dataset>& dataset) { return {dataset.value()}; }

void require_raw_form(const Encoding& encoding, const std::vector<bool>& needed) {
  const auto refuse = [](const std::string& cause) {
    return InputError("--raw takes a table's numbers, dates and categories, but " + cause,
                      "leave it out, and give the model its inputs as docs/export.md describes");
  };
  if (encoding.forecast) {
    throw refuse("this model takes windows of a series");
  }
  for (std::size_t i = 0; i < encoding.inputs.size(); ++i) {
    const Column& column = encoding.inputs[i].columns[0]->column();
    if (needed[i] && column.kind == Column::Kind::prose) {
      throw refuse((column.name.empty() ? "the input" : in_quotes(column.name)) +
                   " is free text, which ONNX cannot cut into tokens");
    }
    if (needed[i] && column.kind == Column::Kind::sequence) {
      throw refuse("this model takes sequences");
    }
  }
  if (encoding.file_columns.empty() &&
      std::ranges::all_of(encoding.inputs, &InputEncoding::is_array)) {
    throw refuse("this model takes arrays or images, which need no encoding");
  }
}

std::string export_columns(OnnxGraph& graph, const InputEncoding& input, const RawColumns& raw) {
  std::vector<std::string> parts;
  for (const auto& encoder : input.columns) {
    const Column& column = encoder->column();
    // A column that was empty in training is a text without categories.
    if (column.kind == Column::Kind::text && save_encoder(*encoder).contains("categories")) {
      parts.push_back(export_categories(graph, column, raw));
    } else {
      std::ranges::move(export_number(graph, *encoder, raw), std::back_inserter(parts));
    }
  }
  return graph.add("Concat", parts, {{"axis", Index{1}}});
}

}  // namespace netkiln
