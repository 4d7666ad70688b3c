#include "report/page_data.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "report/curves.hpp"
#include "report/escape.hpp"
#include "report/table.hpp"
#include "sweep/ranking.hpp"
#include "sweep/settings.hpp"

namespace netkiln {
namespace {

using PageJson = nlohmann::ordered_json;

/// Keeps a page within some megabytes, however many runs and lines there are.
std::size_t points_a_curve(const Study& study, const StudyHistory& history) {
  constexpr std::size_t points_a_page = 400'000;
  std::size_t curves = 1;
  for (const Group& group : study.groups) {
    curves += group.members.size() * history.metrics.size();
  }
  return std::clamp<std::size_t>(points_a_page / curves, 20, 1000);
}

PageJson page_run(const Study& study, const StudyHistory& history, const Member& member,
                  std::span<const Record> records, std::size_t most_points) {
  const auto [split, name] = split_metric(study.metric);
  const std::optional<double> result =
      member.completed() ? member.run->info().metric(split, name) : std::nullopt;
  PageJson run{{"label", member.label() + (member.completed() ? "" : " (" + member.status + ')')},
               {"broke", member.broke()},
               {"result", result ? PageJson(*result) : PageJson()}};
  for (const std::string& metric : history.metrics) {
    PageJson& curve = run["curves"][metric] = PageJson::array();
    for (const CurvePoint& point : thinned(history.points(member, records, metric), most_points)) {
      curve.push_back({point.x, point.y});
    }
  }
  return run;
}

PageJson page_group(const Study& study, const Group& group) {
  const auto sample = group.metrics.find(study.metric);
  PageJson json{
      {"label", group_label(study, group)},
      {"mean", sample != group.metrics.end() ? PageJson(sample->second.mean) : PageJson()}};
  for (const std::string& key : study.keys) {
    const Value* value = group.parameters.find(key);
    const bool numeric = value != nullptr && (value->kind == Value::Kind::number ||
                                              value->kind == Value::Kind::integer);
    json["values"].push_back(numeric ? PageJson(value->number()) : PageJson(value_text(value)));
  }
  return json;
}

}  // namespace

std::string page_data(const Study& study) {
  StudyHistory history(study.groups);
  std::erase(history.metrics, "train.learning_rate");
  const std::size_t most_points = points_a_curve(study, history);
  PageJson json{{"metric", study.metric},
                {"keys", study.keys},
                {"metrics", history.metrics},
                {"x_label", history.x_label()},
                {"all_broke", all_broke(study.groups)}};
  for (const unsigned colour : chart_palette) {
    json["palette"].push_back(fmt::format("#{:06x}", colour));
  }
  for (std::size_t position = 0; position < study.groups.size(); ++position) {
    const Group& group = study.groups[position];
    PageJson& entry = json["groups"].emplace_back(page_group(study, group));
    for (std::size_t index = 0; index < group.members.size(); ++index) {
      entry["runs"].push_back(page_run(study, history, group.members[index],
                                       history.records[position][index], most_points));
    }
  }
  return escape_script_json(json.dump(-1, ' ', false, PageJson::error_handler_t::replace));
}

}  // namespace netkiln
