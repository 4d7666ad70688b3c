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

/// One setting: a row for each metric, and the split that matters most first.
std::string table_of_setting(const Study& study) {
  const Group& group = study.groups.front();
  std::vector<std::string> names;
  std::vector<std::string> splits;
  for (const std::string& metric : study.metrics) {
    const auto [split, name] = split_metric(metric);
    names.insert(names.end(), std::ranges::count(names, name) == 0 ? 1 : 0, name);
    splits.insert(splits.end(), std::ranges::count(splits, split) == 0 ? 1 : 0, split);
  }
  std::string head = element("th", "");
  std::vector<std::string> rows(names.size());
  const auto add_column = [&](const std::string& heading, const auto& figures,
                              const std::string& split, const std::string& style) {
    head += element("th", heading, style);
    for (std::size_t row = 0; row < names.size(); ++row) {
      const auto entry = figures.find(split + '.' + names[row]);
      SampleSummary sample = entry == figures.end() ? SampleSummary() : entry->second;
      sample.deviation = sample.deviation == 0.0 ? std::nullopt : sample.deviation;
      rows[row] += element("td", sample.count == 0 ? "-" : sample_text(sample), style);
    }
  };
  while (!splits.empty()) {
    const std::string split = headline_split(splits);
    add_column(split, group.metrics, split, "r");
    if (group.baseline.contains(split + ".loss")) {
      add_column("baseline", group.baseline, split, "r baseline");
    }
    splits.erase(split == "train" ? splits.begin() : std::ranges::find(splits, split),
                 split == "train" ? splits.end() : std::ranges::find(splits, split) + 1);
  }
  std::string body;
  for (std::size_t row = 0; row < names.size(); ++row) {
    body += wrapped("tr", key_element("th", names[row]) + rows[row]) + '\n';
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
           (table.headings[column] == "n" ? " count" : "");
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
  return section("results", "Results",
                 table.empty() ? "" : table + element("p", joined(notes, " "), "note"));
}

}  // namespace netkiln
