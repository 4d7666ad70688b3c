#include "report/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "report/chart.hpp"
#include "report/table_notes.hpp"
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

std::string summary_text(const SampleSummary& sample, int decimals) {
  const bool extreme =
      std::abs(sample.mean) >= 1e7 || (sample.mean != 0 && std::abs(sample.mean) < 1e-5);
  const auto text = [&](double number) {
    return extreme ? fmt::format("{:.2e}", number) : fmt::format("{:.{}f}", number, decimals);
  };
  return text(sample.mean) + (sample.deviation ? " ± " + text(*sample.deviation) : "");
}

std::string metric_cell(const Group& group, const std::string& metric, int decimals) {
  const auto entry = group.metrics.find(metric);
  if (entry == group.metrics.end()) {
    return "-";
  }
  const Index count = entry->second.count;
  return summary_text(entry->second, decimals) +
         (count == group.completed() ? "" : fmt::format(" (n={})", count));
}

/// Seeds share their rows and so their baseline. Folds do not.
std::string baseline_cell(const Group& group, const std::string& metric, int decimals) {
  const auto entry = group.baseline.find(metric);
  if (entry == group.baseline.end()) {
    return "-";
  }
  SampleSummary sample = entry->second;
  if (sample.deviation == 0.0) {
    sample.deviation.reset();
  }
  return summary_text(sample, decimals);
}

/// Training metrics would crowd a table that has held-out ones; CSV and JSON have them all.
std::vector<std::string> shown_metrics(const Study& study) {
  std::vector<std::string> metrics = study.metrics;
  if (study.metric.starts_with("validation")) {
    std::erase_if(metrics, [](const std::string& metric) { return metric.starts_with("train."); });
  }
  return metrics;
}

/// What the baseline's row shows for a metric: the one figure that the groups have, or nothing if
/// they have several.
std::optional<std::string> shared_baseline(const Study& study, const std::string& metric,
                                           int decimals) {
  // A run of format 1 has none, but on the same rows and loss it would have the others'.
  const bool same_rows =
      !study.varies("dataset") && !study.varies("split") && study.measures_alike(metric);
  std::set<std::string> cells;
  for (const Group& group : study.groups) {
    if (group.metrics.contains(metric) && (!group.baseline.empty() || !same_rows)) {
      cells.insert(baseline_cell(group, metric, decimals));
    }
  }
  if (cells.size() > 1) {
    return std::nullopt;
  }
  return cells.empty() || *cells.begin() == "-" ? "" : *cells.begin();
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
  TableRow baseline{TableRow::Mark::baseline};
  const auto add_column = [&](const std::string& heading, char alignment, const auto& cell_of) {
    table.headings.push_back(one_line(heading));
    table.alignment += alignment;
    baseline.cells.emplace_back();
    for (std::size_t row = 0; row < study.groups.size(); ++row) {
      table.rows[row].cells.push_back(cell_of(study.groups[row]));
    }
  };

  if (study.keys.empty()) {
    add_column("name", 'l', [&](const Group& /*group*/) { return one_line(study.name); });
  }
  for (const std::string& key : study.keys) {
    add_column(key, 'l', [&](const Group& group) {
      return one_line(value_text(group.parameters.find(key)));
    });
  }
  add_column("n", 'r', [&](const Group& group) { return std::to_string(group.completed()); });
  for (const std::string& metric : shown_metrics(study)) {
    if (metric == study.metric) {
      table.ranked_column = table.headings.size();
    }
    const int decimals = decimals_for(study, metric);
    add_column(metric, 'r',
               [&](const Group& group) { return metric_cell(group, metric, decimals); });
    if (const auto shared = shared_baseline(study, metric, decimals)) {
      baseline.cells.back() = *shared;
    } else {
      add_column("baseline", 'r',
                 [&](const Group& group) { return baseline_cell(group, metric, decimals); });
    }
  }
  if (std::ranges::any_of(study.groups,
                          [](auto& each) { return !unfinished_text(each).empty(); })) {
    add_column("left out", 'l', unfinished_text);
  }
  const StudyWarnings warnings(study);
  if (std::ranges::any_of(study.groups,
                          [&](auto& each) { return !warnings.marks(each).empty(); })) {
    add_column("warnings", 'l', [&](const Group& group) { return warnings.marks(group); });
  }
  for (std::size_t row = 0; row < study.groups.size() && study.groups.size() > 1; ++row) {
    if (study.groups[row].best || study.groups[row].tied()) {
      table.rows[row].mark = study.groups[row].best ? TableRow::Mark::best : TableRow::Mark::tied;
    }
  }
  if (!std::ranges::all_of(baseline.cells, &std::string::empty)) {
    baseline.cells.front() = "baseline";
    table.rows.push_back(std::move(baseline));
  }
  table.notes = table_notes(study);
  std::ranges::move(warnings.sentences(), std::back_inserter(table.notes));
  return table;
}

}  // namespace netkiln
