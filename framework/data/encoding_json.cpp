#include <algorithm>

#include "data/input_encoding.hpp"
#include "data/prepared_data.hpp"
#include "formats/messages.hpp"
#include "support/json.hpp"

namespace netkiln {

NLOHMANN_JSON_SERIALIZE_ENUM(Column::Kind, {{Column::Kind::number, "number"},
                                            {Column::Kind::date, "date"},
                                            {Column::Kind::text, "text"}})
NLOHMANN_JSON_SERIALIZE_ENUM(TargetKind,
                             {{TargetKind::classes, "classes"}, {TargetKind::numbers, "numbers"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PictureLevels, background, range)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Targets, kind, width, classes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ColumnEncoding, name, kind, mean, deviation, edges,
                                   marks_missing, categories)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(InputEncoding, scale, largest, columns, target_names, id_name,
                                   file_columns)

namespace {

bool is_consistent(const Encoding& encoding) {
  const Targets& targets = encoding.targets;
  Index width = 0;
  for (const ColumnEncoding& column : encoding.inputs->columns) {
    width += column.width();
  }
  const std::vector<float>& range = encoding.inputs->picture_levels.range;
  const Index scales = std::ssize(encoding.target_scale);
  return std::ranges::all_of(encoding.input_shape.dims, [](Index extent) { return extent > 0; }) &&
         (range.empty() || range.size() == 2) &&
         (encoding.inputs->columns.empty() || encoding.input_shape == Shape{width}) &&
         (targets.kind == TargetKind::classes ? targets.width == 1 && targets.class_count() > 1
                                              : targets.width > 0) &&
         scales == std::ssize(encoding.target_offset) && (scales == 0 || scales == targets.width);
}

}  // namespace

std::string Encoding::to_json() const {
  nlohmann::json json{{"input_shape", input_shape.dims},
                      {"inputs", inputs ? *inputs : InputEncoding()},
                      {"targets", targets},
                      {"target_offset", target_offset},
                      {"target_scale", target_scale}};
  if (inputs && inputs->picture_levels != PictureLevels()) {
    json["picture_levels"] = inputs->picture_levels;
  }
  // Only the name of a folder or a label in an array can be invalid UTF-8.
  return json.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

Encoding Encoding::from_json(const std::string& json, const std::filesystem::path& file) {
  try {
    const auto tree = parse_json<nlohmann::json>(json);
    auto inputs = tree.at("inputs").get<InputEncoding>();
    inputs.picture_levels = tree.value("picture_levels", PictureLevels());
    Encoding encoding{Shape(tree.at("input_shape").get<std::vector<Index>>()), tree.at("targets"),
                      tree.at("target_offset"), tree.at("target_scale"),
                      std::make_shared<const InputEncoding>(std::move(inputs))};
    if (!is_consistent(encoding)) {
      throw std::invalid_argument("its sizes disagree");
    }
    return encoding;
  } catch (const std::exception& error) {
    throw file_error(file, 0, "the stored encoding is damaged: " + json_cause(error),
                     "copy the run again");
  }
}

}  // namespace netkiln
