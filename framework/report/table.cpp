#include "report/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report/chart.hpp"
#include "sweep/settings.hpp"

namespace netkiln {
namespace {

/// Three or four significant digits of the best row, and the same places down the column.
int decimals_for(const Study& study, const std::string& metric) {
  for (const Group& group : study.groups) {
    if (const auto entry = group.metrics.find(metric);
        entry != group.metrics.end() && entry->second.mean != 0) {
      const int power = static_cast<int>(std::floor(std::log10(std::abs(entry->second.mean))));
      return std::clamp(power < -1 ? 2 - power : 3 - power, 1, 7);
    }
  }
  return 1;
}

std::string metric_cell(const Group& group, const std::string& metric, int decimals, Index runs) {
  const auto entry = group.metrics.find(metric);
  if (entry == group.metrics.end()) {
    return "-";
  }
  const SampleSummary& sample = entry->second;
  const bool extreme =
      std::abs(sample.mean) >= 1e7 || (sample.mean != 0 && std::abs(sample.mean) < 1e-5);
  const auto text = [&](double number) {
    return extreme ? fmt::format("{:.2e}", number) : fmt::format("{:.{}f}", number, decimals);
  };
  return text(sample.mean) + (sample.deviation ? " ± " + text(*sample.deviation) : "") +
         (sample.count == runs ? "" : fmt::format(" (n={})", sample.count));
}

/// Training metrics would crowd a table that has held-out ones; CSV and JSON have them all.
std::vector<std::string> shown_metrics(const Study& study) {
  std::vector<std::string> metrics = study.metrics;
  if (study.metric.starts_with("validation.")) {
    std::erase_if(metrics, [](const std::string& metric) { return metric.starts_with("train."); });
  }
  return metrics;
}

std::string ranking_note(const Study& study) {
  if (study.metrics.empty()) {
    return "Not ranked: no run has completed.";
  }
  const auto lacks_validation = [](const Group& group) {
    return !group.metrics.empty() && !group.metrics.contains("validation.loss");
  };
  if (!study.ranked() && std::ranges::any_of(study.groups, lacks_validation)) {
    return "Not ranked: without a validation split, the training rows would favour the setting "
           "that overfits most. split.validation=0.2 or --folds 5 makes one.";
  }
  if (!study.ranked()) {
    return "Not ranked: there is no metric that the settings measure alike.";
  }
  return fmt::format("Ranked by {}, {} first{}.", study.metric,
                     study.higher_is_better ? "highest" : "lowest",
                     study.metric.starts_with("train.") ? " (measured on the training rows)" : "");
}

std::vector<std::string> notes_of(const Study& study) {
  const auto any_group = [&study](auto test) { return std::ranges::any_of(study.groups, test); };
  std::vector<std::string> notes{"Mean ± sample deviation over the n completed runs."};
  if (any_group([](const Group& group) { return group.statuses().contains("altered"); })) {
    notes.emplace_back("An altered run was resumed to another length than its sweep's.");
  }
  if (study.groups.size() == 1) {
    return notes;
  }
  notes.push_back(ranking_note(study));
  if (any_group([](const Group& group) { return group.p_value.has_value(); })) {
    notes.push_back(
        fmt::format("* the best; ≈ cannot be told from it (Welch's two-sided t-test, p ≥ {}).",
                    significance_level));
  }
  if (any_group([&study](const Group& group) {
        return group.metrics.contains(study.metric) && group.metrics.at(study.metric).count < 2;
      })) {
    notes.emplace_back("With n = 1, a gap cannot be told from seed noise.");
  }
  if (any_group([&study](const Group& group) {
        return group.metrics.contains(study.metric) &&
               std::ranges::any_of(group.members, &Member::broke);
      })) {
    notes.emplace_back("A setting with a diverged or failed run ranks below those with none.");
  }
  if (study.varies("loss")) {
    notes.emplace_back("The settings differ in their loss, so its values cannot be compared.");
  }
  if (study.varies("dataset") || study.varies("split")) {
    notes.emplace_back("The settings differ in their data, so they may be measured on other rows.");
  }
  return notes;
}

}  // namespace

std::string TableRow::symbol() const {
  return mark == Mark::best ? "*" : (mark == Mark::tied ? "≈" : "");
}

std::string unfinished_text(const Group& group) {
  std::string text;
  for (const auto& [status, count] : group.statuses()) {
    if (status != "completed") {
      text += fmt::format("{}{} {}", text.empty() ? "" : ", ", count, status);
    }
  }
  return text;
}

std::string group_label(const Study& study, const Group& group) {
  const std::string setting = setting_text(group.parameters, study.keys);
  return one_line(setting.empty() ? study.name : setting);
}

StudyTable table_of(const Study& study) {
  StudyTable table;
  table.rows.resize(study.groups.size());
  const auto add_column = [&](const std::string& heading, char alignment, const auto& cell_of) {
    table.headings.push_back(one_line(heading));
    table.alignment += alignment;
    for (std::size_t row = 0; row < study.groups.size(); ++row) {
      table.rows[row].cells.push_back(cell_of(study.groups[row]));
    }
  };
  const auto completed = [](const Group& group) {
    return std::ranges::count_if(group.members, &Member::completed);
  };

  if (study.keys.empty()) {
    add_column("name", 'l', [&](const Group& /*group*/) { return one_line(study.name); });
  }
  for (const std::string& key : study.keys) {
    add_column(key, 'l', [&](const Group& group) {
      return one_line(value_text(group.parameters.find(key)));
    });
  }
  add_column("n", 'r', [&](const Group& group) { return std::to_string(completed(group)); });
  for (const std::string& metric : shown_metrics(study)) {
    if (metric == study.metric) {
      table.ranked_column = table.headings.size();
    }
    const int decimals = decimals_for(study, metric);
    add_column(metric, 'r', [&](const Group& group) {
      return metric_cell(group, metric, decimals, completed(group));
    });
  }
  if (std::ranges::any_of(study.groups,
                          [](auto& each) { return !unfinished_text(each).empty(); })) {
    add_column("left out", 'l', unfinished_text);
  }
  for (std::size_t row = 0; row < study.groups.size() && study.groups.size() > 1; ++row) {
    if (study.groups[row].best || study.groups[row].tied()) {
      table.rows[row].mark = study.groups[row].best ? TableRow::Mark::best : TableRow::Mark::tied;
    }
  }
  table.notes = notes_of(study);
  return table;
}

}  // namespace netkiln
