#include "report/scaling_chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <netkiln/host.hpp>
#include <set>

#include "archive/figures.hpp"
#include "config/tree.hpp"
#include "sweep/settings.hpp"

namespace netkiln {
namespace {

bool is_of_model(const std::string& against) {
  return against == "parameters" || against == "flops";
}

double position_of(const Group& group, const std::string& against) {
  if (!is_of_model(against)) {
    const Value* value = group.parameters.find(against);
    if (value == nullptr ||
        (value->kind != Value::Kind::integer && value->kind != Value::Kind::number)) {
      throw InputError(fmt::format("'{}' is {} in one setting, which no axis can show", against,
                                   value_text(value)),
                       "choose a key whose values are numbers, 'parameters' or 'flops'");
    }
    return value->number();
  }
  const Run& run = std::ranges::find_if(group.members, &Member::completed)->run.value();
  const std::optional<Figures> figures = read_figures(run);
  if (!figures) {
    throw InputError(
        run.path().string() + " is from a release that did not record its model's size",
        "draw against a key that the runs differ in");
  }
  double total = 0;
  for (const LayerSummary& layer : figures->layers) {
    const Index own = layer.type.ends_with("(shared)") ? 0 : layer.parameters;
    total += static_cast<double>(against == "flops" ? layer.flops : own);
  }
  return total;
}

/// The keys that tell curves apart: for a model's size, those that can change while it stays.
std::vector<std::string> curve_keys(const Study& study, const std::vector<const Group*>& groups,
                                    const std::vector<double>& positions,
                                    const std::string& against) {
  std::vector<std::string> keys = study.keys;
  std::erase_if(keys, [&](const std::string& key) {
    std::map<double, std::set<std::string>> values;
    for (std::size_t i = 0; i < groups.size(); ++i) {
      values[positions[i]].insert(value_text(groups[i]->parameters.find(key)));
    }
    return key == against || (is_of_model(against) && std::ranges::all_of(values, [](auto& entry) {
                                return entry.second.size() == 1;
                              }));
  });
  return keys;
}

}  // namespace

Chart chart_against(const Study& study, const std::string& against, const CurveRequest& request) {
  std::vector<std::string> known = study.keys;
  known.insert(known.end(), {"parameters", "flops"});
  if (std::ranges::count(known, against) == 0) {
    throw InputError(fmt::format("the runs do not differ in '{}'", against),
                     suggest(against, known));
  }
  const auto metric = std::ranges::find_if(study.metrics, [&](const std::string& name) {
    return name == request.metric || split_logged(name).second == request.metric;
  });
  if (metric == study.metrics.end()) {
    throw InputError(fmt::format("no completed run has a final '{}'", request.metric),
                     suggest(request.metric, study.metrics));
  }
  if (!study.measures_alike(*metric)) {
    warn(fmt::format("the settings do not measure {} alike; try another --metric", *metric));
  }
  std::vector<const Group*> groups;
  std::vector<double> positions;
  for (const Group& group : study.groups) {
    if (group.metrics.contains(*metric)) {
      groups.push_back(&group);
      positions.push_back(position_of(group, against));
    }
  }
  if (groups.size() < study.groups.size()) {
    note(fmt::format("{} of {} settings have no result to draw",
                     study.groups.size() - groups.size(), study.groups.size()));
  }
  const std::vector<std::string> keys = curve_keys(study, groups, positions, against);
  std::map<std::string, std::vector<CurvePoint>> curves;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    std::vector<std::string> parts;
    parts.reserve(keys.size());
    for (const std::string& key : keys) {
      parts.push_back(key + '=' + value_text(groups[i]->parameters.find(key)));
    }
    const SampleSummary& figure = groups[i]->metrics.at(*metric);
    curves[keys.empty() ? *metric : joined(parts)].push_back(
        {positions[i], figure.mean, figure.deviation.value_or(0)});
  }
  const auto [least, most] = std::ranges::minmax(positions);
  Chart chart{.title = request.title,
              .x_label = against == "flops" ? "FLOPs a row" : against,
              .y_label = *metric,
              .logarithmic = request.logarithmic,
              .logarithmic_x = least > 0 && most >= 8 * least};
  for (auto& [label, points] : curves) {
    std::ranges::sort(points, {}, &CurvePoint::x);
    chart.curves.push_back({label, std::move(points), chart.curves.size()});
  }
  require_visible_points(chart);
  return chart;
}

}  // namespace netkiln
