#include <map>

#include "predict/given_rows.hpp"
#include "python/bridge/call.hpp"

namespace netkiln::python {
namespace {

/// Python copies the values before it frees the call.
template <class T>
Json memory_of(const std::vector<T>& values) {
  return {{"address", reinterpret_cast<std::uintptr_t>(values.data())}, {"size", values.size()}};
}

}  // namespace

Json open(Call& call) {
  call.model = std::make_shared<const OpenModel>(call.text("run"), call.loading());
  Json inputs = Json::array();
  for (const Column& column : call.model->inputs()) {
    inputs.push_back(
        {{"name", input_name(column)}, {"is_array", column.kind == Column::Kind::array}});
  }
  Json parts = Json::array();
  for (const AnswerPart& part : call.model->parts()) {
    parts.push_back({{"label_headings", part.label_headings},
                     {"labels", part.labels != nullptr ? Json(*part.labels) : Json::array()},
                     {"headings", part.headings},
                     {"dtype", part.detail > 0 ? "float64" : "float32"}});
  }
  const Network& network = call.model->predictor().network;
  return {{"inputs", std::move(inputs)},
          {"parts", std::move(parts)},
          {"id", network.encoding.id_name},
          {"is_table", !network.encoding.file_columns.empty()},
          {"is_forecast", network.encoding.forecast.has_value()},
          {"answers_tokens", answers_each_token(network)}};
}

Json predict(Call& call) {
  using Type = GivenColumn::Type;
  static const std::map<std::string, Type> types{
      {"float32", Type::f32}, {"float64", Type::f64}, {"uint8", Type::u8}, {"uint64", Type::text}};
  const Json& asked = call.request.at("columns");
  std::vector<std::vector<Index>> shapes(asked.size());
  std::vector<GivenColumn> columns;
  for (std::size_t i = 0; i < asked.size(); ++i) {
    asked[i].at("shape").get_to(shapes[i]);
    columns.push_back({asked[i].at("name").get_ref<const std::string&>(),
                       types.at(asked[i].at("dtype")), call.arrays[i], shapes[i]});
  }
  call.answers = call.model->predict(columns, call.request.at("rows"));
  Json parts = Json::array();
  for (const AnswerValues& part : call.answers) {
    parts.push_back({{"classes", memory_of(part.classes)}, {"numbers", memory_of(part.numbers)}});
  }
  return parts;
}

Json predict_file(Call& call) {
  return call.model->predict_csv({call.text("path"), "", call.words("settings")});
}

}  // namespace netkiln::python
