#include "sweep/ranking.hpp"

#include <algorithm>
#include <cmath>

namespace netkiln {
namespace {

constexpr std::array<std::string_view, 3> splits_by_interest{"validation", "test", "train"};

bool is_loss(const std::string& metric) { return split_metric(metric).second == "loss"; }

std::string default_ranking_metric(const std::vector<std::string>& available, bool losses_differ) {
  for (const std::string& metric : available) {
    if (is_validation_metric(metric) && !(losses_differ && is_loss(metric))) {
      return metric;
    }
  }
  return {};
}

/// Compares names without their split, which would make any two look alike.
std::string measured_instead(const std::string& metric, const std::vector<std::string>& available) {
  const auto [split, name] = split_metric(metric);
  std::vector<std::string> names;
  for (const std::string& each : available) {
    if (split_metric(each).first == split) {
      names.push_back(split_metric(each).second);
    }
  }
  if (!names.empty()) {
    return suggest(name, names);
  }
  return available.empty() ? "no run has completed"
                           : "there is no validation split; split.validation=0.2 makes one";
}

void summarize_group(Group& group, std::vector<std::string>& names) {
  std::map<std::string, std::vector<double>> values;
  for (const Member& member : group.members) {
    if (!member.completed()) {
      continue;
    }
    for (const SplitMetrics& measured : member.run->info().metrics) {
      for (const auto& [name, value] : measured.values) {
        const std::string metric = measured.split + '.' + name;
        if (std::ranges::count(names, metric) == 0) {
          names.push_back(metric);
        }
        if (std::isfinite(value)) {
          values[metric].push_back(value);
        }
      }
    }
  }
  for (const auto& [metric, each] : values) {
    group.metrics[metric] = SampleSummary::of(each);
  }
}

bool prefers_higher(const Study& study, const std::string& name) {
  for (const Group& group : study.groups) {
    for (const Member& member : group.members) {
      if (member.run && member.run->info().higher_is_better.contains(name)) {
        return member.run->info().higher_is_better.at(name);
      }
    }
  }
  return false;
}

}  // namespace

std::pair<std::string, std::string> split_metric(const std::string& metric) {
  const std::string first = metric.substr(0, metric.find('.'));
  if (first != metric && std::ranges::count(splits_by_interest, first) > 0) {
    return {first, metric.substr(first.size() + 1)};
  }
  return {"", metric};
}

bool is_validation_metric(const std::string& metric) {
  return split_metric(metric).first == "validation";
}

std::string ranking_metric(const std::string& requested, const std::vector<std::string>& available,
                           bool losses_differ, const Place& place) {
  if (requested.empty()) {
    return default_ranking_metric(available, losses_differ);
  }
  const auto [split, name] = split_metric(requested);
  std::string metric = split.empty() ? "validation." + name : requested;
  if (split == "test") {
    throw InputError("settings are never ranked by a test metric",
                     "choosing by it would spoil it as an estimate; use validation." + name, place);
  }
  if (losses_differ && is_loss(metric)) {
    throw InputError("the settings differ in their loss, so its values cannot be compared",
                     "rank by a metric, such as validation.accuracy or validation.rmse", place);
  }
  if (std::ranges::count(available, metric) == 0) {
    throw InputError("cannot rank by " + metric + ", which is not measured",
                     measured_instead(metric, available), place);
  }
  return metric;
}

void summarize(Study& study) {
  for (Group& group : study.groups) {
    summarize_group(group, study.metrics);
  }
  std::ranges::stable_sort(study.metrics, {}, [](const std::string& metric) {
    return std::ranges::find(splits_by_interest, split_metric(metric).first);
  });
}

void rank(Study& study, const std::string& metric) {
  study.metric = metric;
  if (metric.empty()) {
    return;
  }
  study.higher_is_better = prefers_higher(study, split_metric(metric).second);
  std::ranges::stable_sort(study.groups, {}, [&](const Group& group) {
    const auto sample = group.metrics.find(metric);
    const bool missing = sample == group.metrics.end();
    const double mean = missing ? 0 : sample->second.mean;
    return std::tuple(missing, std::ranges::any_of(group.members, &Member::broke),
                      study.higher_is_better ? -mean : mean);
  });
  const Group& first = study.groups.front();
  for (Group& group : study.groups) {
    const bool ranked = group.metrics.contains(metric);
    group.best = ranked && &group == &first;
    group.p_value = ranked && !group.best
                        ? welch_p_value(first.metrics.at(metric), group.metrics.at(metric))
                        : std::nullopt;
  }
}

}  // namespace netkiln
