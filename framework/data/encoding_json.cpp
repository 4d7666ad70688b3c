#include <algorithm>

#include "data/encoding.hpp"
#include "data/series/forecast_encoding.hpp"
#include "data/tokens/vocabulary.hpp"
#include "support/json.hpp"
#include "support/messages.hpp"

// Clients of an exported model read this JSON too, as docs/export.md describes it. The usual input
// and the usual head stand at the top, and only named ones have entries of their own.

namespace netkiln {

NLOHMANN_JSON_SERIALIZE_ENUM(TargetKind,
                             {{TargetKind::classes, "classes"}, {TargetKind::numbers, "numbers"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ListSpelling, separator, opening)

namespace {

using EncodingJson = nlohmann::json;

FieldEncoding load_field(const EncodingJson& json) {
  FieldEncoding field{json.at("name"), Shape(json.at("shape").get<std::vector<Index>>()),
                      json.at("lengths_of"), json.at("classes")};
  if (field.shape.rank() == 0 || std::ranges::min(field.shape.dims) < 1) {
    throw std::invalid_argument("a field holds nothing");
  }
  return field;
}

bool is_bare_array(const Encoder& encoder) {
  return encoder.column().kind == Column::Kind::array && encoder.column().name.empty();
}

/// The tokens of the input that a target shifts, if a pretrained model's files have them.
const Vocabulary* pretrained_tokens(const Encoding& encoding, const std::string& shifts) {
  const Index input = encoding.find_input(shifts);
  const Vocabulary* tokens = input >= 0 ? encoding.inputs[input].columns[0]->tokens() : nullptr;
  return tokens != nullptr && tokens->traits().is_pretrained ? tokens : nullptr;
}

void save_target(const Encoding& encoding, const TargetEncoding& target, EncodingJson& json) {
  const Targets& targets = target.targets;
  json["targets"] = {{"kind", targets.kind}, {"width", targets.width}};
  if (const Vocabulary* tokens = pretrained_tokens(encoding, target.shifts);
      tokens == nullptr || tokens->size() != targets.class_count()) {
    json["targets"]["classes"] = targets.classes;
  }
  if (targets.class_count() == 2) {
    json["targets"]["positive"] = targets.positive;
  }
  if (!targets.class_rows.empty()) {
    json["targets"]["class_rows"] = targets.class_rows;
  }
  json["target_shape"] = target.shape.dims;
  json["target_offset"] = target.offset;
  json["target_scale"] = target.scale;
  if (!target.shifts.empty()) {
    json["target_shifts"] = target.shifts;
  }
  if (!target.labels.empty()) {
    json["target_labels"] = target.labels;
    json["target_spelling"] = target.spelling;
  }
}

TargetEncoding load_target(const Encoding& encoding, std::string head,
                           std::vector<std::string> columns, const EncodingJson& json) {
  const EncodingJson& about = json.at("targets");
  const Vocabulary* tokens = pretrained_tokens(encoding, json.value("target_shifts", ""));
  const Targets targets{about.at("kind"), about.at("width"),
                        tokens != nullptr && !about.contains("classes")
                            ? tokens->labels()
                            : about.at("classes").get<std::vector<std::string>>(),
                        about.value("positive", Index{1}),
                        about.value("class_rows", Targets().class_rows)};
  TargetEncoding target{std::move(head),
                        std::move(columns),
                        json.value("target_input", ""),
                        targets,
                        Shape(json.value("target_shape", std::vector{targets.width})),
                        json.at("target_offset"),
                        json.at("target_scale"),
                        json.value("target_shifts", ""),
                        json.value("target_labels", std::vector<std::string>()),
                        json.value("target_spelling", ListSpelling())};
  const Index scales = std::ssize(target.scale);
  const bool fits = targets.kind == TargetKind::classes
                        ? targets.width == 1 && targets.class_count() > 1 &&
                              (targets.positive == 0 || targets.positive == 1)
                        : targets.width > 0 && target.shape.size() % targets.width == 0;
  const bool has_values =
      std::ranges::all_of(target.shape.dims, [](Index extent) { return extent > 0; });
  const bool has_labels = target.labels.empty() || (std::ssize(target.labels) == targets.width &&
                                                    !target.spelling.separator.empty());
  if (!target.is_penalty() &&
      (!fits || !has_labels || !has_values || scales != std::ssize(target.offset) ||
       (scales > 1 && scales != targets.width))) {
    throw std::invalid_argument("its sizes disagree");
  }
  return target;
}

Encoding load_encoding(const EncodingJson& json) {
  const EncodingJson& inputs = json.at("inputs");
  Encoding encoding{.id_name = inputs.at("id_name"),
                    .file_columns = inputs.at("file_columns"),
                    .vocabularies = inputs.value("vocabularies", Encoding().vocabularies),
                    .weight_name = inputs.value("weight_name", "")};
  if (inputs.at("columns").empty()) {
    EncodingJson array = inputs;
    array.update({{"name", ""}, {"kind", "array"}});
    array.emplace("shape", json.at("input_shape"));
    encoding.add(load_encoder(array));
  }
  for (const EncodingJson& column : inputs.at("columns")) {
    encoding.add(load_encoder(column));
  }
  if (json.contains("forecast")) {
    encoding.inputs[0].steps = json.at("forecast").at("window");
  }
  if (encoding.inputs[0].shape().dims != json.at("input_shape").get<std::vector<Index>>()) {
    throw std::invalid_argument("its sizes disagree");
  }
  for (const EncodingJson& field : json.value("fields", EncodingJson::array())) {
    encoding.fields.push_back(load_field(field));
  }
  if (json.contains("targets")) {
    std::vector<std::string> names = inputs.at("target_names");
    names.resize(std::max<std::size_t>(names.size(), 1));
    encoding.targets = {load_target(encoding, "", names, json)};
  }
  for (const EncodingJson& head : json.value("heads", EncodingJson::array())) {
    encoding.targets.push_back(
        load_target(encoding, head.at("name"), head.at("target_names"), head));
    if (const std::string& input = encoding.targets.back().input;
        !input.empty() && encoding.find_input(input) < 0) {
      throw std::invalid_argument("there is no input '" + input + "'");
    }
  }
  if (json.contains("forecast")) {
    load_forecast(json.at("forecast"), encoding);
  }
  return encoding;
}

}  // namespace

std::string Encoding::to_json() const {
  EncodingJson about{{"scale", 1.0},
                     {"largest", 0.0},
                     {"columns", EncodingJson::array()},
                     {"target_names", EncodingJson::array()},
                     {"id_name", id_name},
                     {"file_columns", file_columns}};
  if (!weight_name.empty()) {
    about["weight_name"] = weight_name;
  }
  if (!vocabularies.empty()) {
    about["vocabularies"] = vocabularies;
  }
  for (const InputEncoding& input : inputs) {
    for (const auto& encoder : input.columns) {
      EncodingJson column = save_encoder(*encoder);
      if (inputs.size() > 1 || !is_bare_array(*encoder)) {
        about["columns"].push_back(std::move(column));
        continue;
      }
      column.erase("name");
      column.erase("kind");
      // Images that are resized as they are gathered have another shape than the model's input.
      if (encoder->shape() == encoder->column().shape) {
        column.erase("shape");
      }
      about.update(column);
    }
  }
  EncodingJson json{{"input_shape", inputs.at(0).shape().dims}, {"inputs", about}};
  if (forecast) {
    json["forecast"] = save_forecast(*forecast);
  }
  for (const FieldEncoding& field : fields) {
    json["fields"].push_back({{"name", field.name},
                              {"shape", field.shape.dims},
                              {"lengths_of", field.lengths_of},
                              {"classes", field.classes}});
  }
  for (const TargetEncoding& target : targets) {
    if (target.head.empty() && !target.is_penalty()) {
      save_target(*this, target, json);
      if (!target.columns[0].empty()) {
        json["inputs"]["target_names"] = target.columns;
      }
      continue;
    }
    EncodingJson head{
        {"name", target.head}, {"target_names", target.columns}, {"target_input", target.input}};
    save_target(*this, target, head);
    json["heads"].push_back(head);
  }
  // Only the name of a folder or a label in an array can be invalid UTF-8.
  return json.dump(2, ' ', false, EncodingJson::error_handler_t::replace) + '\n';
}

Encoding Encoding::from_json(const std::string& json, const std::filesystem::path& file) {
  try {
    return load_encoding(parse_json<EncodingJson>(json));
  } catch (const std::exception& error) {
    throw file_error(file, 0, "the stored encoding is damaged: " + json_cause(error),
                     "copy the run again");
  }
}

}  // namespace netkiln
