#include "sweep/ranking.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>

#include "config/tree.hpp"
#include "support/dotted_names.hpp"
#include "sweep/settings.hpp"

namespace netkiln {
namespace {

constexpr std::array<std::string_view, 6> splits_by_interest{
    "validation", "validation_unseen", "test", "test_unseen", "train", "train_all"};

std::string default_ranking_metric(const std::vector<std::string>& available,
                                   const std::vector<std::string>& differences) {
  for (const std::string& metric : available) {
    if (is_validation_metric(metric) && is_measured_alike(metric, differences)) {
      return metric;
    }
  }
  return {};
}

/// Numeric targets are standardized by their own training rows, so other values give a loss
/// another unit.
bool changes_target_values(const std::string& key) {
  constexpr std::array options{"type",   "path",      "sha256",  "sheet",
                               "target", "skip_rows", "missing", "columns"};
  return std::ranges::any_of(options, [&key](const char* option) {
    return lies_in(key, std::string("dataset.") + option);
  });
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
  if (split == "validation_unseen" && std::ranges::any_of(available, is_validation_metric)) {
    return "no validation row repeats a training row; use validation." + name;
  }
  return available.empty() ? "no run has completed"
                           : "there is no validation split; split.validation=0.2 makes one";
}

/// Values by names such as "validation.loss", over the runs that have a finite one.
struct MetricSamples {
  std::map<std::string, std::vector<double>> values;

  void add(const SplitMetrics& measured) {
    for (const auto& [name, value] : measured.values) {
      if (std::isfinite(value)) {
        values[measured.split + '.' + name].push_back(value);
      }
    }
  }

  std::map<std::string, SampleSummary> summaries() const {
    std::map<std::string, SampleSummary> all;
    for (const auto& [metric, each] : values) {
      all[metric] = SampleSummary::of(each);
    }
    return all;
  }
};

void add_new(std::vector<std::string>& list, const std::string& text) {
  if (std::ranges::count(list, text) == 0) {
    list.push_back(text);
  }
}

void summarize_group(Group& group, std::vector<std::string>& names) {
  MetricSamples metrics;
  MetricSamples baseline;
  std::map<std::string, MetricSamples> guesses;
  for (const Member& member : group.members) {
    if (!member.completed()) {
      continue;
    }
    const RunInfo& info = member.run->info();
    for (const SplitMetrics& measured : info.metrics) {
      metrics.add(measured);
      for (const auto& value : measured.values) {
        add_new(names, measured.split + '.' + value.first);
      }
    }
    if (info.baseline) {
      baseline.add(*info.baseline);
      add_new(group.baseline_answers, info.baseline_answer);
      for (const SplitMetrics& guess : info.guesses) {
        guesses[guess.split].add({info.baseline->split, guess.rows, guess.values});
      }
    }
    for (const std::string& warning : info.warnings) {
      add_new(group.warnings, warning);
    }
    for (const std::string& remark : info.remarks) {
      add_new(group.remarks, remark);
    }
  }
  group.metrics = metrics.summaries();
  group.baseline = baseline.summaries();
  for (const auto& [name, samples] : guesses) {
    group.guesses[name] = samples.summaries();
  }
}

/// By its mean, on the split that the baseline was measured on. True if there is no baseline.
bool is_ahead_of_baseline(const Group& group, const Study& study) {
  const std::string name = split_metric(study.metric).second;
  for (const auto& [metric, baseline] : group.baseline) {
    if (const auto own = group.metrics.find(metric);
        split_metric(metric).second == name && own != group.metrics.end()) {
      return study.higher_is_better ? own->second.mean > baseline.mean
                                    : own->second.mean < baseline.mean;
    }
  }
  return true;
}

/// A completed run has a diagnosis only if it does not clearly beat the baseline.
bool has_run_that_learned(const Group& group) {
  return std::ranges::any_of(group.members, [](const Member& member) {
    return member.completed() && !member.run->info().diagnosis;
  });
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

bool differ_in_tokens(const std::vector<std::string>& differences) {
  return std::ranges::count(differences, predicted_tokens_key) > 0;
}

bool is_measured_alike(const std::string& metric, const std::vector<std::string>& differences) {
  if (differ_in_tokens(differences)) {
    return false;
  }
  const std::vector<std::string> figure = split_key_path(split_metric(metric).second);
  const bool is_sum = figure.size() == 1;
  if (figure.back() == "loss" && std::ranges::any_of(differences, changes_target_values)) {
    return false;
  }
  const bool has_target_unit = figure[0] == "rmse" || figure[0] == "mae" || figure[0] == "mse";
  if (is_sum && has_target_unit && std::ranges::count(differences, "dataset.target") > 0) {
    return false;
  }
  return figure.back() != "loss" || std::ranges::none_of(differences, [&](const std::string& key) {
           const std::vector<std::string> path = split_key_path(key);
           if (path[0] != "heads" || path.size() < 3) {
             return is_sum && path[0] == "loss";
           }
           return (is_sum || path[1] == figure[0]) &&
                  (path[2] == "loss" || path[2] == "target" || (is_sum && path[2] == "weight"));
         });
}

std::string ranking_metric(const std::string& requested, const std::vector<std::string>& available,
                           const std::vector<std::string>& differences, const Place& place) {
  if (requested.empty()) {
    return default_ranking_metric(available, differences);
  }
  const auto [split, name] = split_metric(requested);
  std::string metric = split.empty() ? "validation." + name : requested;
  if (split.starts_with("test")) {
    throw InputError("settings are never ranked by a test metric",
                     "choosing by it would spoil it as an estimate; use validation." + name, place);
  }
  if (differ_in_tokens(differences)) {
    throw InputError(tokens_differ, "name no metric, or rank each kind of tokens by itself", place);
  }
  if (!is_measured_alike(metric, differences)) {
    throw InputError(
        "the settings differ in their loss or data, so " + metric + " cannot be compared",
        "rank by a metric that they measure alike, such as accuracy, rmse or r2", place);
  }
  if (std::ranges::count(available, metric) == 0) {
    throw InputError("cannot rank by " + metric + ", which is not measured",
                     measured_instead(metric, available), place);
  }
  return metric;
}

bool is_measured_by_all(const Study& study, const std::string& metric) {
  // A figure that is not finite was measured too, though it is in no mean.
  const auto has_it = [&metric](const Member& member) {
    const auto lists_it = [&metric](const SplitMetrics& measured) {
      return std::ranges::any_of(measured.values, [&](const auto& value) {
        return measured.split + '.' + value.first == metric;
      });
    };
    return member.completed() && std::ranges::any_of(member.run->info().metrics, lists_it);
  };
  return std::ranges::all_of(study.groups, [&has_it](const Group& group) {
    return group.completed() == 0 || std::ranges::any_of(group.members, has_it);
  });
}

std::string ranking_metric(const std::string& requested, const Study& study) {
  if (requested.empty()) {
    std::vector<std::string> shared;
    std::ranges::copy_if(study.metrics, std::back_inserter(shared),
                         [&study](auto& metric) { return is_measured_by_all(study, metric); });
    return default_ranking_metric(shared, study.differences);
  }
  std::string metric = ranking_metric(requested, study.metrics, study.differences);
  if (!is_measured_by_all(study, metric)) {
    throw InputError("cannot rank by " + metric + ", which only some of the settings measure",
                     "rank by a figure that all have, or leave out the runs that lack it");
  }
  return metric;
}

bool prefers_higher(const std::vector<Group>& groups, const std::string& metric) {
  const std::string name = split_metric(metric).second;
  for (const Group& group : groups) {
    for (const Member& member : group.members) {
      if (member.run && member.run->info().higher_is_better.contains(name)) {
        return member.run->info().higher_is_better.at(name);
      }
    }
  }
  return false;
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
  study.higher_is_better = prefers_higher(study.groups, metric);
  const bool higher_standing = prefers_higher(study.groups, study.sweep_metric);
  const auto has_result = [&metric](const Group& group) {
    return group.metrics.contains(metric) && !group.dropped();
  };
  std::ranges::stable_sort(study.groups, {}, [&](const Group& group) {
    const bool missing = !has_result(group);
    const double mean = missing ? 0 : group.metrics.at(metric).mean;
    const bool is_judged = missing && group.standing;
    return std::tuple(missing, std::ranges::any_of(group.members, &Member::broke), !is_judged,
                      (is_judged ? *group.standing : Standing()).order(higher_standing),
                      study.higher_is_better ? -mean : mean);
  });
  const Group& first = study.groups.front();
  for (Group& group : study.groups) {
    const bool ranked = has_result(group);
    group.best = ranked && &group == &first;
    group.p_value = ranked && !group.best
                        ? welch_p_value(first.metrics.at(metric), group.metrics.at(metric))
                        : std::nullopt;
    // Two seeds that fail in different ways are far apart, and the test then tells nothing.
    group.is_outclassed =
        ranked && ((is_ahead_of_baseline(first, study) && !is_ahead_of_baseline(group, study)) ||
                   (has_run_that_learned(first) && !has_run_that_learned(group)));
  }
}

}  // namespace netkiln
