#include "report/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "config/tree.hpp"
#include "formats/spelling.hpp"
#include "report/escape.hpp"
#include "report/table.hpp"
#include "support/text.hpp"
#include "sweep/settings.hpp"
#include "sweep/sweep_json.hpp"

namespace netkiln {
namespace {

using TextRows = std::vector<std::vector<std::string>>;

/// The headings and then each row, with a first column for the mark. `show` writes the words of a
/// cell, and `bold` is a format for the best value.
TextRows text_rows(const StudyTable& table, std::string (*show)(std::string_view),
                   const std::string& bold) {
  TextRows rows{{""}};
  for (const std::string& heading : table.headings) {
    rows.back().push_back(show(heading));
  }
  for (const TableRow& row : table.rows) {
    rows.push_back({show(row.symbol())});
    for (std::size_t column = 0; column < row.cells.size(); ++column) {
      const bool best = row.mark == TableRow::Mark::best && column == table.ranked_column;
      rows.back().push_back(fmt::format(fmt::runtime(best ? bold : "{}"), show(row.cells[column])));
    }
  }
  return rows;
}

std::string study_markdown(const Study& study) {
  const StudyTable table = table_of(study);
  TextRows rows = text_rows(table, escape_markdown, "**{}**");
  std::vector<std::string> rule;
  for (const char side : 'l' + table.alignment) {
    rule.emplace_back(side == 'r' ? "--:" : ":--");
  }
  rows.insert(rows.begin() + 1, rule);
  std::string text;
  for (const std::vector<std::string>& row : rows) {
    text += "| " + joined(row, " | ") + " |\n";
  }
  return text + '\n' + escape_markdown(joined(table.notes, " ")) + '\n';
}

std::string study_latex(const Study& study) {
  const StudyTable table = table_of(study);
  const TextRows rows = text_rows(table, escape_latex, "\\textbf{{{}}}");
  std::string text = "\\begin{table}\n\\centering\n\\caption{" +
                     escape_latex(joined(table.notes, " ")) + "}\n\\begin{tabular}{l" +
                     table.alignment + "}\n\\hline\n";
  for (const std::vector<std::string>& row : rows) {
    text += joined(row, " & ") + (&row == &rows.front() ? " \\\\\n\\hline\n" : " \\\\\n");
  }
  return text + "\\hline\n\\end{tabular}\n\\end{table}\n";
}

std::string csv_number(const std::optional<double>& number) {
  return number ? fmt::format("{}", *number) : "";
}

/// The mean, the deviation and n.
std::vector<std::string> csv_summary(const Group& group, const std::string& metric) {
  const auto entry = group.metrics.find(metric);
  if (entry == group.metrics.end()) {
    return {"", "", "0"};
  }
  const SampleSummary& sample = entry->second;
  return {csv_number(sample.mean), csv_number(sample.deviation), std::to_string(sample.count)};
}

std::vector<std::string> baseline_metrics(const Study& study) {
  std::vector<std::string> metrics = study.metrics;
  std::erase_if(metrics, [&study](const std::string& metric) {
    return std::ranges::none_of(
        study.groups, [&](const Group& group) { return group.baseline.contains(metric); });
  });
  return metrics;
}

std::vector<std::string> csv_row(const Study& study, const Group& group,
                                 const std::vector<std::string>& statuses,
                                 const std::vector<std::string>& baselines) {
  std::vector<std::string> cells;
  if (study.keys.empty()) {
    cells.push_back(csv_cell(study.name));
  }
  for (const std::string& key : study.keys) {
    const Value* value = group.parameters.find(key);
    cells.push_back(value != nullptr ? csv_cell(value_text(value)) : "");
  }
  for (const std::string& metric : study.metrics) {
    std::ranges::move(csv_summary(group, metric), std::back_inserter(cells));
  }
  std::map<std::string, Index> counts = group.statuses();
  for (const std::string& status : statuses) {
    cells.push_back(std::to_string(counts[status]));
  }
  cells.insert(cells.end(), {csv_number(group.p_value), group.tied() ? "true" : "false"});
  for (const std::string& metric : baselines) {
    const auto entry = group.baseline.find(metric);
    cells.push_back(entry != group.baseline.end() ? csv_number(entry->second.mean) : "");
  }
  cells.push_back(csv_cell(joined(group.warnings, "; ")));
  return cells;
}

std::string study_csv(const Study& study) {
  const std::vector<std::string> statuses{"completed", "diverged", "failed", "interrupted",
                                          "running",   "pending",  "altered"};
  std::vector<std::string> headings =
      study.keys.empty() ? std::vector<std::string>{"name"} : study.keys;
  for (const std::string& metric : study.metrics) {
    headings.insert(headings.end(), {metric + ".mean", metric + ".std", metric + ".n"});
  }
  headings.insert(headings.end(), statuses.begin(), statuses.end());
  headings.insert(headings.end(), {"p_value", "tied_with_best"});
  const std::vector<std::string> baselines = baseline_metrics(study);
  for (const std::string& metric : baselines) {
    headings.push_back(metric + ".baseline");
  }
  headings.emplace_back("warnings");
  for (std::string& heading : headings) {
    heading = csv_cell(heading);
  }
  std::string text = joined(headings, ",") + '\n';
  for (const Group& group : study.groups) {
    text += joined(csv_row(study, group, statuses, baselines), ",") + '\n';
  }
  return text;
}

}  // namespace

std::string study_text(const Study& study) {
  const StudyTable table = table_of(study);
  const auto as_it_is = [](std::string_view text) { return std::string(text); };
  return format_table(text_rows(table, as_it_is, "{}"), 'l' + table.alignment) + '\n' +
         joined(table.notes, "\n") + '\n';
}

StudyFormat study_format(const std::string& name) {
  const Entries<StudyFormat> formats{{"text", study_text},
                                     {"json", study_json},
                                     {"csv", study_csv},
                                     {"markdown", study_markdown},
                                     {"latex", study_latex}};
  std::vector<std::string> names;
  for (const auto& [known, format] : formats) {
    if (known == name) {
      return format;
    }
    names.push_back(known);
  }
  throw InputError("there is no format '" + name + "'", suggest(name, names));
}

}  // namespace netkiln
