#include <fmt/format.h>

#include <algorithm>
#include <page_parts.hpp>

#include "config/tree.hpp"
#include "report/page/html.hpp"
#include "report/page/sections.hpp"
#include "report/table.hpp"
#include "report/table_notes.hpp"
#include "sweep/ranking.hpp"

namespace netkiln {
namespace {

/// A setting's figures on one split, or a baseline's there.
struct FigureLine {
  std::string heading;
  std::string split;
  const std::map<std::string, SampleSummary>* figures;
  std::string style = "r";

  std::string cell(const std::string& metric) const {
    const auto entry = figures->find(split + '.' + metric);
    SampleSummary sample = entry == figures->end() ? SampleSummary() : entry->second;
    sample.deviation = sample.deviation == 0.0 ? std::nullopt : sample.deviation;
    return element("td", sample.count == 0 ? "-" : sample_text(sample), style);
  }
};

/// The split that matters most comes first.
std::vector<FigureLine> figure_lines(const Study& study, std::vector<std::string> splits) {
  const Group& group = study.groups.front();
  std::vector<FigureLine> lines;
  while (!splits.empty()) {
    const std::string split = headline_split(splits);
    lines.push_back({split, split, &group.metrics});
    for (const std::string& name : study.baseline_names()) {
      if (group.baseline_named(name).contains(split + ".loss")) {
        lines.push_back({name, split, &group.baseline_named(name), "r baseline"});
      }
    }
    splits.erase(split == "train" ? splits.begin() : std::ranges::find(splits, split),
                 split == "train" ? splits.end() : std::ranges::find(splits, split) + 1);
  }
  return lines;
}

/// One setting: a row for each metric, or a column if that alone fits a phone.
std::string table_of_setting(const Study& study) {
  constexpr std::size_t most_columns = 4;
  std::vector<std::string> names;
  std::vector<std::string> splits;
  for (const std::string& metric : study.metrics) {
    const auto [split, name] = split_metric(metric);
    names.insert(names.end(), std::ranges::count(names, name) == 0 ? 1 : 0, name);
    splits.insert(splits.end(), std::ranges::count(splits, split) == 0 ? 1 : 0, split);
  }
  const std::vector<FigureLine> lines = figure_lines(study, splits);
  const bool is_turned = lines.size() > most_columns && names.size() < lines.size();
  std::string head = element("th", "");
  std::vector<std::string> rows(is_turned ? lines.size() : names.size());
  for (std::size_t line = 0; line < lines.size(); ++line) {
    (is_turned ? rows[line] : head) +=
        element("th", lines[line].heading, is_turned ? "" : lines[line].style);
    for (std::size_t name = 0; name < names.size(); ++name) {
      if (line == 0) {
        (is_turned ? head : rows[name]) += key_element("th", names[name], is_turned ? "r" : "");
      }
      rows[is_turned ? line : name] += lines[line].cell(names[name]);
    }
  }
  std::string body;
  for (const std::string& row : rows) {
    body += wrapped("tr", row) + '\n';
  }
  return names.empty() ? "" : html_table(head, body, "figures");
}

/// In characters, at most, if its headings wrap at their dots.
std::size_t width_of(const StudyTable& table) {
  constexpr std::size_t padding = 2;
  std::size_t total = 7;
  for (std::size_t column = 0; column < table.headings.size(); ++column) {
    std::size_t widest = 0;
    for (const std::string& part : split_key_path(table.headings[column])) {
      widest = std::max(widest, part.size() + 1);
    }
    for (const TableRow& row : table.rows) {
      widest = std::max(widest, row.cells[column].size());
    }
    total += widest + padding;
  }
  return total;
}

/// Several settings. Where the table would not fit, each row's setting moves to a line of its own.
std::string table_of_settings(const Study& study) {
  constexpr std::size_t rows_at_first = 12;
  const StudyTable table = table_of(study);
  const std::size_t keys = table.alignment.find('r');
  const auto style_of = [&](std::size_t column) {
    return std::string(column < keys ? "key" : (table.alignment[column] == 'r' ? "r" : "remark")) +
           (column == table.ranked_column ? " ranked" : "") +
           (table.headings[column] == "n" ? " count" : "") +
           (table.headings[column] == "then" ? " then" : "");
  };
  std::string head = element("th", "", "rank") + element("th", "", "setting");
  for (std::size_t column = 0; column < table.headings.size(); ++column) {
    head += key_element("th", table.headings[column], style_of(column));
  }
  const bool is_long = study.groups.size() > rows_at_first + 4;
  std::string rows;
  for (std::size_t position = 0; position < table.rows.size(); ++position) {
    const TableRow& row = table.rows[position];
    const bool is_setting = position < study.groups.size();
    std::string cells =
        element("td", is_setting ? fmt::format("{}{}", position + 1, row.symbol()) : "", "rank") +
        element("td", is_setting ? group_label(study, study.groups[position]) : row.cells[0],
                "setting");
    for (std::size_t column = 0; column < row.cells.size(); ++column) {
      cells += element("td", row.cells[column], style_of(column));
    }
    std::string style = row.mark == TableRow::Mark::best
                            ? "best"
                            : (row.mark == TableRow::Mark::tied ? "tied" : "");
    if (is_setting && std::ranges::any_of(study.groups[position].members, &Member::broke)) {
      style += " broke";
    }
    if (is_setting && study.groups[position].metrics.empty()) {
      style += " unmeasured";
    }
    rows += wrapped("tr", cells,
                    !is_setting ? "baseline"
                                : style + (is_long && position >= rows_at_first ? " more" : "")) +
            '\n';
  }
  return fmt::format("<style>@container (width < {}ch) {{\n{}}}</style>\n", width_of(table),
                     page_parts::narrow_results) +
         wrapped("div", html_table(head, rows, "results"), "fitted") +
         (is_long ? fmt::format("<p class=\"control\"><label><input type=\"checkbox\" "
                                "id=\"all-rows\"> all {} settings</label></p>",
                                study.groups.size())
                  : "");
}

}  // namespace

std::string results_section(const PageSubject& subject) {
  const Study& study = subject.study;
  std::vector<std::string> notes = table_notes(study, std::nullopt);
  // The first is about means over several runs.
  notes.erase(notes.begin(), notes.begin() + (subject.is_one_run() ? 1 : 0));
  for (const auto& [head, how] : subject.scaled_heads) {
    notes.push_back(fmt::format("{} is in {} units, and the other metrics in the target's own.",
                                head.empty() ? "The loss" : head + ".loss", how));
  }
  const std::string table =
      study.groups.size() == 1 ? table_of_setting(study) : table_of_settings(study);
  // The first setting's are at the top, where the others' would be taken for its own.
  const StudyWarnings warnings(study);
  const std::vector<std::string> above = warnings.sentences(&study.groups.front());
  std::string others;
  for (const std::string& warning : warnings.sentences()) {
    others += std::ranges::count(above, warning) == 0 ? element("p", warning, "warning") : "";
  }
  return section("results", "Results",
                 table.empty() ? "" : table + element("p", joined(notes, " "), "note") + others);
}

}  // namespace netkiln
