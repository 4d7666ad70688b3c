#include "archive/importance.hpp"

#include <fmt/format.h>

#include "archive/layout.hpp"
#include "support/files.hpp"
#include "support/json.hpp"

namespace netkiln {

std::string importance_json(const Importance& importance) {
  using Json = nlohmann::ordered_json;
  Json json{{"importance", Json::array()},
            {"metric", importance.metric},
            {"higher_is_better", importance.higher_is_better},
            {"unshuffled", importance.unshuffled},
            {"split", importance.split},
            {"rows", importance.rows},
            {"repeats", importance.repeats},
            {"model", importance.model}};
  for (const auto& [column, mean, deviation] : importance.columns) {
    json["importance"].push_back({{"column", column}, {"mean", mean}, {"std", deviation}});
  }
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::optional<Importance> read_importance(const Run& run) {
  const std::filesystem::path path = run.folder() / run_file::importance;
  const auto model = run.info().files.find(run_file::model);
  if (std::error_code absent;
      model == run.info().files.end() || !std::filesystem::exists(path, absent)) {
    return std::nullopt;
  }
  const std::string text = read_file(path);
  try {
    const auto json = parse_json<nlohmann::json>(text);
    Importance importance{
        json.at("metric"), json.at("higher_is_better"), json.at("unshuffled"), json.at("split"),
        json.at("rows"),   json.at("repeats"),          json.at("model")};
    for (const nlohmann::json& entry : json.at("importance")) {
      importance.columns.push_back({entry.at("column"), entry.at("mean"), entry.at("std")});
    }
    if (importance.columns.empty()) {
      throw std::invalid_argument("it lists no column");
    }
    return importance.model == model->second ? std::optional(importance) : std::nullopt;
  } catch (const std::exception& error) {
    throw InputError(fmt::format("'{}' is damaged: {}",
                                 (run.path() / run_file::importance).string(), json_cause(error)),
                     "measure it again with 'netkiln explain'");
  }
}

}  // namespace netkiln
