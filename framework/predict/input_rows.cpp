#include "predict/input_rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <netkiln/host.hpp>

#include "data/dataset_settings.hpp"
#include "data/encoded_rows.hpp"
#include "data/examples.hpp"
#include "data/fit.hpp"
#include "data/input_encoding.hpp"
#include "data/labels.hpp"
#include "formats/arrays.hpp"
#include "formats/file_kind.hpp"
#include "formats/image_folders.hpp"
#include "formats/messages.hpp"
#include "formats/table/table.hpp"

namespace netkiln {
namespace {

TableSchema schema_of(const Encoding& encoding, bool with_targets) {
  const InputEncoding& inputs = *encoding.inputs;
  TableSchema schema{{}, inputs.target_names, inputs.id_name, inputs.file_columns};
  for (const ColumnEncoding& column : inputs.columns) {
    schema.columns.push_back({column.name, column.kind});
  }
  for (Index i = 0; inputs.columns.empty() && i < encoding.input_shape.size(); ++i) {
    schema.columns.push_back({fmt::format("column_{}", i + 1)});
  }
  // Data that came from no table is taken to be its values, and then its targets.
  if (schema.file_columns.empty()) {
    schema.target_names.resize(encoding.targets.width);
    for (const Column& column : schema.columns) {
      schema.file_columns.push_back(column.name);
    }
    for (std::string& name : schema.target_names) {
      name = name.empty() ? fmt::format("column_{}", schema.file_columns.size() + 1) : name;
      schema.file_columns.push_back(name);
    }
  }
  schema.targets = with_targets ? std::optional(encoding.targets.kind) : std::nullopt;
  return schema;
}

Examples read_input_table(const InputFile& file, const Network& network, bool with_targets) {
  const Experiment& experiment = network.experiment;
  const TableOptions usual = table_options(experiment.dataset);
  Value blank = Value::map();
  blank.set("type", Value::of_text("csv")).set("path", Value::of_text(file.path));
  blank.set("target", Value::of_text("last"));
  TableOptions given = table_options(with_settings(blank, file.settings, *experiment.registry));
  given.missing.insert(given.missing.end(), usual.missing.begin(), usual.missing.end());
  given.labels.insert(given.labels.end(), usual.labels.begin(), usual.labels.end());

  TableFile table =
      read_table_like(file.path, schema_of(network.encoding, with_targets), given, usual);
  std::ranges::for_each(table.notes, note);
  Examples& examples = table.examples;
  if (network.encoding.inputs->columns.empty()) {
    const auto gap = std::ranges::find_if(examples.inputs, [](float x) { return std::isnan(x); });
    if (gap != examples.inputs.end()) {
      throw file_error(file.path, 0,
                       fmt::format("data row {} lacks a value",
                                   (gap - examples.inputs.begin()) / examples.shape.size() + 1),
                       "fill it in: only a model that was trained on a table can impute");
    }
    examples.columns.clear();
    examples.shape = network.encoding.input_shape;
  }
  return std::move(examples);
}

Examples read_input_pictures(const std::string& path, const Encoding& encoding, bool with_targets) {
  Shape shape = encoding.input_shape;
  shape.dims.resize(shape.rank() == 2 ? 3 : shape.rank(), 1);
  if (shape.rank() != 3 || (shape[2] != 1 && shape[2] != 3)) {
    throw file_error(
        path, 0, "the model does not take pictures: its input is " + encoding.input_shape.text(),
        "give a table or an array");
  }
  std::vector<std::string> warnings;
  Examples examples = read_pictures(
      path, {shape, encoding.inputs->picture_levels, with_targets, encoding.targets.classes},
      warnings);
  std::ranges::for_each(warnings, warn);
  if (encoding.inputs->largest > 0 && encoding.inputs->largest <= 1) {
    // The model learned from arrays that were already scaled to 0..1.
    for (const std::uint8_t byte : std::exchange(examples.bytes, {})) {
      examples.inputs.push_back(static_cast<float>(byte) / 255);
    }
  }
  return examples;
}

Shape without_ones(Shape shape) {
  std::erase(shape.dims, 1);
  return shape;
}

/// Rows may differ from the model's in axes of length 1, in being flat, or in where channels are.
/// One row may come without an axis for rows.
void fit_array_rows(Examples& examples, const Network& network) {
  const Encoding& encoding = network.encoding;
  const auto& columns = encoding.inputs->columns;
  const Shape wanted = columns.empty() ? encoding.input_shape : Shape{std::ssize(columns)};
  const Shape given = without_ones(examples.shape);
  Shape whole = examples.shape;
  whole.dims.insert(whole.dims.begin(), examples.rows());
  const Value* option = network.experiment.dataset.value().find("channels_first");
  const bool is_first =
      wanted.rank() == 3 && examples.shape == Shape{wanted[2], wanted[0], wanted[1]};
  if (is_first && (examples.shape != wanted || (option != nullptr && option->boolean()))) {
    move_channels_last(examples);
  } else if (given != without_ones(wanted) && given != without_ones({wanted.size()}) &&
             (without_ones(whole) != without_ones(wanted) || !examples.targets.empty())) {
    throw file_error(examples.source, 0,
                     fmt::format("the rows have the shape {}, but the model takes {}",
                                 examples.shape.text(), wanted.text()),
                     "save an array of rows × " + wanted.text());
  }
  examples.shape = wanted;
  if (!columns.empty()) {
    if (std::ranges::count(columns, Column::Kind::text, &ColumnEncoding::kind) > 0) {
      throw file_error(examples.source, 0,
                       "the model's table has text columns, which an array cannot hold",
                       "give a table");
    }
    make_table(examples);
  }
}

Examples read_any_format(const InputFile& file, const Network& network, bool with_targets) {
  const FileKind kind = file_kind(file.path);
  if (kind != FileKind::array && !file.targets.empty()) {
    throw InputError("--targets goes with an NPY or IDX file",
                     "other files hold their own targets");
  }
  if (kind == FileKind::table) {
    return read_input_table(file, network, with_targets);
  }
  if (!file.settings.empty()) {
    throw InputError(in_quotes(file.settings[0]) + " is for tables, and " + file.path + " is none",
                     "leave it out");
  }
  if (kind == FileKind::picture || kind == FileKind::folder) {
    return read_input_pictures(file.path, network.encoding, with_targets);
  }
  Examples examples =
      kind == FileKind::npz ? read_npz_rows(file.path) : read_arrays(file.path, file.targets);
  if (kind == FileKind::npz) {
    note("reading " + examples.source);
  }
  if (!with_targets) {
    examples.targets.clear();
    examples.labels.clear();
  }
  fit_array_rows(examples, network);
  return examples;
}

}  // namespace

Examples read_input(const InputFile& file, const Network& network, bool with_targets) {
  Examples examples = read_any_format(file, network, with_targets);
  if (!with_targets) {
    return examples;
  }
  if (examples.targets.empty()) {
    throw file_error(file.path, 0, "there are no targets to measure against",
                     "an NPZ file needs y beside x, and an NPY or IDX file --targets FILE");
  }
  if (const Index dropped = drop_unlabelled(examples); dropped > 0) {
    warn("left out " + counted(dropped, "row") + " with no target");
  }
  const Targets& targets = network.encoding.targets;
  read_targets_as(targets.kind, examples);
  if (examples.target_width != targets.width) {
    throw file_error(file.path, 0,
                     fmt::format("a row has {}, but the model gives {}",
                                 counted(examples.target_width, "target"), targets.width));
  }
  return examples;
}

std::shared_ptr<const Split> encode_input(Examples examples, const Network& network) {
  std::vector<Index> rows = all_rows(examples);
  if (const float usual = network.encoding.inputs->largest; usual > 0) {
    const float largest = largest_input(examples, rows);
    const bool is_small = examples.shape.size() > 50 && largest > 0 && 50 * largest < usual;
    if (largest > 50 * usual || is_small) {
      warn(fmt::format(
          "these inputs reach {:g}, and those of training reached {:g}: check their scale", largest,
          usual));
    }
  }
  const auto encoded = std::make_shared<const EncodedRows>(std::move(examples), network.encoding);
  std::ranges::for_each(encoded->new_categories(), warn);
  return encoded->split(std::move(rows));
}

}  // namespace netkiln
