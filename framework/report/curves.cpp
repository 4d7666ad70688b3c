#include "report/curves.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <netkiln/host.hpp>
#include <set>

#include "report/layer_curves.hpp"
#include "report/table.hpp"
#include "sweep/ranking.hpp"
#include "train/layer_log.hpp"

namespace netkiln {
namespace {

/// The logged metrics that a request stands for.
std::vector<std::string> matching_metrics(const StudyHistory& history, const std::string& request) {
  if (history.metrics.empty()) {
    throw InputError("no run has logged anything",
                     "a run logs its first line after 'logging.every'");
  }
  std::vector<std::string> matches;
  std::set<std::string> known;
  for (const std::string& metric : history.metrics) {
    if (metric == request || split_logged(metric).second == request) {
      matches.push_back(metric);
    }
    const std::string figure = metric.substr(metric.rfind('.') + 1);
    known.insert(
        is_layer_figure(figure)
            ? figure
            : (split_metric(request).first.empty() ? split_logged(metric).second : metric));
  }
  if (matches.empty()) {
    throw InputError("no run has logged '" + request + "'",
                     suggest(request, {known.begin(), known.end()}));
  }
  return matches;
}

/// The mean at each x over the runs that have got there. Runs that broke are left out, and the
/// label says so. Where all broke, they are drawn only if there is no other curve to dwarf.
Curve mean_curve(const StudyHistory& history, const Group& group, std::size_t position,
                 const std::string& metric, bool with_broken) {
  std::map<double, std::vector<double>> heights;
  Index drawn = 0;
  for (std::size_t index = 0; index < group.members.size(); ++index) {
    const Member& member = group.members[index];
    if (member.run && (with_broken || !member.broke())) {
      const auto points = history.points(member, history.records[position][index], metric);
      drawn += points.empty() ? 0 : 1;
      for (const CurvePoint& point : points) {
        heights[point.x].push_back(point.y);
      }
    }
  }
  std::string remarks =
      drawn > 1 || (drawn == 1 && group.members.size() > 1) ? fmt::format("n={}", drawn) : "";
  if (const std::string unfinished = unfinished_text(group); !unfinished.empty()) {
    remarks += (remarks.empty() ? "" : "; ") +
               (group.members.size() == 1 ? group.members.front().status : unfinished);
  }
  Curve curve{remarks.empty() ? "" : " (" + remarks + ')'};
  for (const auto& [x, values] : heights) {
    const SampleSummary sample = SampleSummary::of(values);
    curve.points.push_back({x, sample.mean, sample.deviation.value_or(0)});
  }
  return curve;
}

/// Halving measures a run without logging it, and the curve should reach the figure that stopped
/// it.
void add_last_rung(const Member& member, std::vector<Record>& logged) {
  if (!member.run || member.finished() || member.figures.empty()) {
    return;
  }
  const Index step = member.figures.rbegin()->first;
  if (std::ranges::none_of(logged, [step](const Record& record) {
        return record.split == "validation" && record.step >= step;
      })) {
    const Index epoch = (step - 1) / std::max<Index>(member.run->info().steps_per_epoch, 1) + 1;
    logged.push_back({step, epoch, "validation", member.figures.rbegin()->second});
  }
}

Chart chart_of_layers(const Study& study, const CurveRequest& request) {
  const auto best = std::span(study.groups).first(1);
  const StudyHistory history(best);
  const std::vector<std::string> metrics = layer_metrics(history.metrics, request.metric);
  if (metrics.empty()) {
    throw InputError("no layer's " + request.metric + " was logged",
                     "train with logging.layers=true");
  }
  if (study.groups.size() > 1) {
    note(fmt::format("drawing the layers of {}; --metric {}.{} compares the settings in one layer",
                     group_label(study, best[0]), layer_of(metrics[0]), request.metric));
  }
  const std::size_t count =
      std::min<std::size_t>(request.top.value_or(chart_palette.size()), metrics.size());
  if (count < metrics.size()) {
    note(fmt::format("drawing {} of {} layers, evenly spaced; --top draws more", count,
                     metrics.size()));
  }
  Chart chart{request.title, history.x_label(), layer_figure_label(request.metric),
              request.logarithmic};
  for (std::size_t i = 0; i < count; ++i) {
    const std::string& metric =
        metrics[i * (metrics.size() - 1) / std::max<std::size_t>(count - 1, 1)];
    Curve& curve =
        chart.curves.emplace_back(mean_curve(history, best[0], 0, metric, all_broke(best)));
    curve.label.insert(0, layer_of(metric));
    curve.colour = i;
  }
  require_visible_points(chart);
  return chart;
}

}  // namespace

void require_visible_points(const Chart& chart) {
  Index shown = 0;
  Index hidden = 0;
  for (const Curve& curve : chart.curves) {
    for (const CurvePoint& point : curve.points) {
      ++(chart.can_show(point.y) ? shown : hidden);
    }
  }
  if (shown == 0) {
    throw InputError("there is no value of " + chart.y_label + " to draw",
                     hidden > 0 ? "a log scale needs values above 0; leave out --log"
                                : "the runs have logged no finite one; try another --metric");
  }
  if (hidden > 0) {
    warn(fmt::format("the log scale leaves out {} values of 0 or less", hidden));
  }
}

std::pair<std::string, std::string> split_logged(const std::string& metric) {
  const std::size_t dot = metric.find('.');
  return {metric.substr(0, dot), metric.substr(dot + 1)};
}

StudyHistory::StudyHistory(std::span<const Group> groups) {
  std::set<std::pair<std::string, std::string>> seen;
  for (const Group& group : groups) {
    records.emplace_back();
    for (const Member& member : group.members) {
      std::vector<Record>& logged = records.back().emplace_back();
      try {
        logged = member.run ? member.run->records() : std::vector<Record>();
      } catch (const InputError& error) {
        faults.push_back(fmt::format("the run {} has no curves: {}",
                                     member.path.filename().string(),
                                     error.diagnostics().front().message));
        warn(faults.back());
      }
      if (!logged.empty()) {
        by_epoch = by_epoch && logged_by_epoch(logged, member.run->info().steps_per_epoch);
      }
      add_last_rung(member, logged);
      for (const Record& record : logged) {
        for (const auto& entry : record.values) {
          if (seen.insert({record.split, entry.first}).second) {
            metrics.push_back(record.split + '.' + entry.first);
          }
        }
      }
    }
  }
}

std::vector<CurvePoint> StudyHistory::points(const Member& member, std::span<const Record> logged,
                                             const std::string& metric) const {
  if (logged.empty()) {
    return {};
  }
  const auto [split, name] = split_logged(metric);
  return points_of(logged, split, name, by_epoch ? member.run->info().steps_per_epoch : 1);
}

bool all_broke(std::span<const Group> groups) {
  return std::ranges::all_of(groups, [](const Group& group) {
    return std::ranges::all_of(group.members, &Member::broke);
  });
}

Chart chart_of_study(const Study& study, const CurveRequest& request) {
  if (is_layer_figure(request.metric)) {
    return chart_of_layers(study, request);
  }
  const std::size_t most = request.top.value_or(chart_palette.size());
  const auto groups = std::span(study.groups).first(std::min(most, study.groups.size()));
  if (groups.size() < study.groups.size()) {
    note(fmt::format("drawing the {} {} of {} settings; --top draws more",
                     study.ranked() ? "best" : "first", groups.size(), study.groups.size()));
  }
  const StudyHistory history(groups);
  std::vector<std::string> metrics = matching_metrics(history, request.metric);
  const bool alone = study.groups.size() == 1;
  if (!alone) {
    const auto held_out = std::ranges::find(metrics, "validation." + request.metric);
    metrics = {held_out != metrics.end() ? *held_out : metrics.front()};
  }
  const bool with_broken = all_broke(groups);

  const auto [first_split, name] = split_logged(metrics.front());
  if (first_split != layers_split && name != "learning_rate" && !study.measures_alike(name)) {
    warn(differ_in_tokens(study.differences) ? tokens_differ
                                             : "the settings differ in their loss or data, so "
                                               "these curves cannot be compared; try another "
                                               "--metric");
  }
  Chart chart{request.title, history.x_label(),
              alone || first_split == layers_split ? name : first_split + ' ' + name,
              request.logarithmic};
  for (std::size_t position = 0; position < groups.size(); ++position) {
    for (const std::string& each : metrics) {
      Curve curve = mean_curve(history, groups[position], position, each, with_broken);
      curve.label.insert(0,
                         alone ? split_logged(each).first : group_label(study, groups[position]));
      curve.colour = chart.curves.size();
      curve.dashed = metrics.size() > 1 && each.starts_with("test.");
      chart.curves.push_back(std::move(curve));
    }
  }
  require_visible_points(chart);
  return chart;
}

}  // namespace netkiln
