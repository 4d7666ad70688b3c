#include "report/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "report/chart.hpp"
#include "report/table_notes.hpp"
#include "support/text.hpp"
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
std::string baseline_cell(const Group& group, const std::string& baseline,
                          const std::string& metric, int decimals) {
  const auto& figures = group.baseline_named(baseline);
  const auto entry = figures.find(metric);
  if (entry == figures.end()) {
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

/// What a baseline's row shows for a metric: the one figure that the groups have, or nothing if
/// they have several.
std::optional<std::string> shared_baseline(const Study& study, const std::string& baseline,
                                           const std::string& metric, int decimals) {
  // A run of format 1 has none, but on the same rows and loss it would have the others'.
  const bool same_rows =
      !study.varies("dataset") && !study.varies("split") && study.measures_alike(metric);
  std::set<std::string> cells;
  for (const Group& group : study.groups) {
    if (group.metrics.contains(metric) && (!group.baseline.empty() || !same_rows)) {
      cells.insert(baseline_cell(group, baseline, metric, decimals));
    }
  }
  if (cells.size() > 1) {
    return std::nullopt;
  }
  return cells.empty() || *cells.begin() == "-" ? "" : *cells.begin();
}

/// Builds a table a column at a time.
class TableBuilder {
 public:
  explicit TableBuilder(const Study& study) : study_(study) {
    table_.rows.resize(study.groups.size());
    for (const std::string& name : study.baseline_names()) {
      baselines_.emplace_back(name, TableRow{TableRow::Mark::baseline});
    }
  }

  void add(const StudyColumn& column) {
    if (column.kind == StudyColumn::Kind::metric) {
      add_metric(column);
      return;
    }
    const bool is_setting = column.kind == StudyColumn::Kind::setting;
    name_column_ = is_setting ? std::min(name_column_, table_.headings.size()) : name_column_;
    add(column.heading, is_setting ? 'l' : 'r', [&](const Group& group) {
      return column.cells[&group - study_.groups.data()].value_or(is_setting ? "none" : "-");
    });
  }

  void add(const std::string& heading, char alignment,
           const std::function<std::string(const Group&)>& cell_of) {
    table_.headings.push_back(one_line(heading));
    table_.alignment += alignment;
    for (auto& baseline : baselines_) {
      baseline.second.cells.emplace_back();
    }
    for (std::size_t row = 0; row < study_.groups.size(); ++row) {
      table_.rows[row].cells.push_back(one_line(cell_of(study_.groups[row])));
    }
  }

  /// Unless it would be empty.
  void add_remarks(const std::string& heading, char alignment,
                   const std::function<std::string(const Group&)>& cell_of) {
    if (std::ranges::any_of(study_.groups, [&](auto& group) { return !cell_of(group).empty(); })) {
      add(heading, alignment, cell_of);
    }
  }

  StudyTable finish() {
    for (std::size_t row = 0; row < study_.groups.size() && study_.groups.size() > 1; ++row) {
      if (const Group& group = study_.groups[row]; group.best || group.tied()) {
        table_.rows[row].mark = group.best ? TableRow::Mark::best : TableRow::Mark::tied;
      }
    }
    for (auto& [name, row] : baselines_) {
      if (!std::ranges::all_of(row.cells, &std::string::empty)) {
        row.cells.at(name_column_) = name;
        table_.rows.push_back(row);
      }
    }
    return table_;
  }

 private:
  void add_metric(const StudyColumn& column) {
    const std::string& metric = column.name;
    if (metric == study_.metric) {
      table_.ranked_column = table_.headings.size();
    }
    const int decimals = decimals_for(study_, metric);
    add(column.heading, 'r',
        [&](const Group& group) { return metric_cell(group, metric, decimals); });
    const std::size_t position = table_.headings.size() - 1;
    for (auto& baseline : baselines_) {
      const std::string& name = baseline.first;
      if (const auto shared = shared_baseline(study_, name, metric, decimals)) {
        baseline.second.cells[position] = *shared;
      } else {
        add(name, 'r',
            [&](const Group& group) { return baseline_cell(group, name, metric, decimals); });
      }
    }
  }

  const Study& study_;
  StudyTable table_;
  Entries<TableRow> baselines_;
  std::size_t name_column_ = -1;
};

/// The figure of a setting that halving has stopped, for good or for now.
std::string standing_cell(const Study& study, const Group& group) {
  if (!group.standing || (!group.dropped() && !group.statuses().contains("paused"))) {
    return "";
  }
  const double value = group.standing->value;
  if (std::isnan(value)) {
    return "-";
  }
  return std::ranges::count(study.metrics, study.sweep_metric) > 0
             ? summary_text({1, value}, decimals_for(study, study.sweep_metric))
             : fmt::format("{:#.4g}", value);
}

/// Experiments of different names mostly differ in many keys, for all of which the name stands.
std::vector<std::string> telling_keys(const Study& study, const Group& group) {
  const Value* name = group.parameters.find("name");
  if (name == nullptr || std::ranges::count(study.keys, "name") == 0) {
    return study.keys;
  }
  std::vector<Value> namesakes;
  for (const Group& other : study.groups) {
    if (const Value* own = other.parameters.find("name");
        own != nullptr && own->text == name->text) {
      namesakes.push_back(other.parameters);
    }
  }
  std::vector<std::string> keys = differing_keys(namesakes);
  keys.insert(keys.begin(), "name");
  return keys;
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
    if ((status == "dropped" || status == "paused") && group.standing) {
      text += " at step " + with_commas(group.standing->step);
    }
  }
  return text;
}

std::string group_label(const Study& study, const Group& group) {
  const std::string setting = setting_text(group.parameters, telling_keys(study, group));
  return one_line(setting.empty() ? study.name : setting);
}

StudyTable table_of(const Study& study, const TableChoice& choice) {
  const std::vector<StudyColumn> columns = columns_of(study, choice, shown_metrics(study));
  TableBuilder builder(study);
  std::map<std::string, std::string> headings;
  for (const StudyColumn& column : columns) {
    builder.add(column);
    headings[column.name] = column.heading;
  }
  // Without its column, n must be one number that a note can give.
  std::optional<Index> runs;
  if (std::ranges::count(columns, StudyColumn::Kind::count, &StudyColumn::kind) == 0) {
    runs = study.groups.front().completed();
    if (std::ranges::any_of(study.groups, [&](auto& group) { return group.completed() != runs; })) {
      runs.reset();
      builder.add("n", 'r', [](const Group& group) { return std::to_string(group.completed()); });
    }
  }
  const StudyWarnings warnings(study);
  builder.add_remarks("left out", 'l', unfinished_text);
  builder.add_remarks("then", 'r', [&](const Group& group) { return standing_cell(study, group); });
  builder.add_remarks("warnings", 'l', [&](const Group& group) { return warnings.marks(group); });
  StudyTable table = builder.finish();
  table.notes = table_notes(study, runs, headings);
  std::ranges::move(warnings.sentences(), std::back_inserter(table.notes));
  if (!choice.caption.empty()) {
    table.notes.insert(table.notes.begin(), one_line(choice.caption));
  }
  return table;
}

}  // namespace netkiln
