#include "data/encoders/encoder.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "data/encoders/kinds.hpp"

namespace netkiln {
namespace {

struct EncoderKind {
  const char* word;
  Column::Kind column;
  EncoderPointer (*fit)(const Fitting&);
  EncoderPointer (*load)(const Column&, const nlohmann::json&);
};

constexpr std::array encoder_kinds{
    EncoderKind{"number", Column::Kind::number, fit_numbers, load_numbers},
    EncoderKind{"date", Column::Kind::date, fit_numbers, load_numbers},
    EncoderKind{"time", Column::Kind::time, fit_numbers, load_numbers},
    EncoderKind{"text", Column::Kind::text, fit_categories, load_categories},
    EncoderKind{"array", Column::Kind::array, fit_array, load_array},
    EncoderKind{"prose", Column::Kind::prose, fit_tokens, load_tokens},
    EncoderKind{"sequence", Column::Kind::sequence, fit_sequence, load_sequence},
};

const EncoderKind& encoder_kind(Column::Kind kind) {
  return *std::ranges::find(encoder_kinds, kind, &EncoderKind::column);
}

}  // namespace

void Surprises::add(Index row, const std::string& value) {
  constexpr std::size_t most_kept = 6;
  ++count;
  if (rows.size() < most_kept) {
    rows.push_back(row);
  }
  if (values.size() < most_kept && std::ranges::count(values, value) == 0) {
    values.push_back(value);
  }
}

Encoder::Encoder(const Column& column)
    : column_{.name = column.name,
              .kind = column.kind,
              .field = column.field,
              .shape = column.shape,
              .scale = column.scale,
              .unit = column.unit,
              .reading = column.reading,
              .is_embedded = column.is_embedded} {}

std::string kind_word(Column::Kind kind) { return encoder_kind(kind).word; }

EncoderPointer fit_encoder(const Fitting& fitting) {
  return encoder_kind(fitting.column.kind).fit(fitting);
}

nlohmann::json save_encoder(const Encoder& encoder) {
  const Column& column = encoder.column();
  nlohmann::json json{{"name", column.name}, {"kind", kind_word(column.kind)}};
  if (column.field != Column().field) {
    json["input"] = column.field;
  }
  if (column.is_embedded) {
    json["embedded"] = true;
  }
  if (!column.unit.empty()) {
    json["unit"] = column.unit;
  }
  if (!column.reading.empty()) {
    json["reading"] = column.reading;
  }
  encoder.save(json);
  return json;
}

EncoderPointer load_encoder(const nlohmann::json& json) {
  const std::string word = json.at("kind");
  const auto* kind = std::ranges::find(encoder_kinds, word, &EncoderKind::word);
  if (kind == encoder_kinds.end()) {
    throw std::invalid_argument("there is no kind of column '" + word + "'");
  }
  return kind->load({.name = json.at("name"),
                     .kind = kind->column,
                     .field = json.value("input", Column().field),
                     .unit = json.value("unit", ""),
                     .reading = json.value("reading", Column().reading),
                     .is_embedded = json.value("embedded", false)},
                    json);
}

}  // namespace netkiln
