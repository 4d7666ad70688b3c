#include <fmt/format.h>

#include <algorithm>
#include <numeric>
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

  std::string text(const std::string& metric) const {
    const auto entry = figures->find(split + '.' + metric);
    SampleSummary sample = entry == figures->end() ? SampleSummary() : entry->second;
    sample.deviation = sample.deviation == 0.0 ? std::nullopt : sample.deviation;
    return sample.count == 0 ? "-" : sample_text(sample);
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

/// Where it has less room than `characters`, each row becomes a block of labelled cells.
std::string fitted_table(const std::string& table_html, std::size_t characters) {
  return fmt::format("<style>@container (width < {}ch) {{\n{}}}</style>\n", characters,
                     page_parts::narrow_results) +
         wrapped("div", table_html, "fitted");
}

/// The longest part of a heading that wraps at its dots.
std::size_t wrapped_width(const std::string& heading) {
  std::size_t widest = 0;
  for (const std::string& part : split_key_path(heading)) {
    widest = std::max(widest, part.size() + 1);
  }
  return widest;
}

/// One setting: a row for each metric, or a column if that alone fits a phone.
std::string table_of_setting(const PageSubject& subject) {
  const Study& study = subject.study;
  constexpr std::size_t most_columns = 4;
  std::vector<std::string> names;
  std::vector<std::string> splits;
  for (const std::string& metric : study.metrics) {
    const auto [split, name] = split_metric(metric);
    if (std::ranges::count(names, name) == 0 && name != subject.repeated_loss) {
      names.push_back(name);
    }
    if (std::ranges::count(splits, split) == 0) {
      splits.push_back(split);
    }
  }
  const std::vector<FigureLine> lines = figure_lines(study, splits);
  const bool is_turned = lines.size() > most_columns && names.size() < lines.size();
  std::string head = element("th", "");
  std::vector<std::string> rows(is_turned ? lines.size() : names.size());
  std::vector<std::size_t> widths(1 + (is_turned ? names.size() : lines.size()));
  for (std::size_t line = 0; line < lines.size(); ++line) {
    (is_turned ? rows[line] : head) +=
        element("th", lines[line].heading, is_turned ? "" : lines[line].style);
    for (std::size_t name = 0; name < names.size(); ++name) {
      if (line == 0) {
        (is_turned ? head : rows[name]) += key_element("th", names[name], is_turned ? "r" : "");
      }
      const std::string& across = is_turned ? names[name] : lines[line].heading;
      const std::string& down = is_turned ? lines[line].heading : names[name];
      const std::string text = lines[line].text(names[name]);
      rows[is_turned ? line : name] += labelled_cell(across, text, lines[line].style);
      // A deviation may go below its mean.
      std::size_t& width = widths[1 + (is_turned ? name : line)];
      width = std::max({width, wrapped_width(across), std::min(text.find(' '), text.size()) + 2});
      widths[0] = std::max(widths[0], wrapped_width(down));
    }
  }
  std::string body;
  for (const std::string& row : rows) {
    body += wrapped("tr", row) + '\n';
  }
  // A phone's letters are smaller, and the page can shrink a table a little further.
  const std::size_t characters = std::reduce(widths.begin(), widths.end()) * 9 / 10;
  return names.empty() ? "" : fitted_table(html_table(head, body, "figures"), characters);
}

/// In characters, at most, if its headings wrap at their dots.
std::size_t width_of(const StudyTable& table) {
  constexpr std::size_t padding = 2;
  std::size_t total = 7;
  for (std::size_t column = 0; column < table.headings.size(); ++column) {
    std::size_t widest = wrapped_width(table.headings[column]);
    for (const TableRow& row : table.rows) {
      widest = std::max(widest, row.cells[column].size());
    }
    total += widest + padding;
  }
  return total;
}

/// A column of baselines has no other heading than that, as it stands beside its metric's.
std::vector<std::string> cell_labels(const Study& study, const StudyTable& table) {
  const std::vector<std::string> baselines = study.baseline_names();
  std::vector<std::string> labels;
  std::string metric;
  for (const std::string& heading : table.headings) {
    if (std::ranges::count(baselines, heading) > 0) {
      labels.push_back(fmt::format("{} of {}", metric, heading));
    } else {
      metric = heading;
      labels.push_back(heading == "then" ? study.sweep_metric + " then" : heading);
    }
  }
  return labels;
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
  const std::vector<std::string> labels = cell_labels(study, table);
  const bool is_long = study.groups.size() > rows_at_first + 4;
  std::string rows;
  for (std::size_t position = 0; position < table.rows.size(); ++position) {
    const TableRow& row = table.rows[position];
    const bool is_setting = position < study.groups.size();
    std::string cells =
        element("td", is_setting ? fmt::format("{}{}", position + 1, row.symbol()) : "", "rank") +
        setting_element("td",
                        is_setting ? group_label(study, study.groups[position]) : row.cells[0],
                        "setting");
    for (std::size_t column = 0; column < row.cells.size(); ++column) {
      cells += labelled_cell(labels[column], row.cells[column], style_of(column));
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
  const bool has_single_runs = std::ranges::all_of(
      study.groups, [](const Group& group) { return group.members.size() == 1; });
  return fitted_table(html_table(head, rows, has_single_runs ? "results single" : "results"),
                      width_of(table)) +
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
    notes.push_back(
        head.empty()
            ? fmt::format("The loss is in {} units, and the other metrics in the target's own.",
                          how)
            : fmt::format("{}.loss is in {} units, also as a part of the whole loss, and that "
                          "head's other metrics in its target's own.",
                          head, how));
  }
  const std::string table =
      study.groups.size() == 1 ? table_of_setting(subject) : table_of_settings(study);
  // The first setting's are at the top, where the others' would be taken for its own.
  const StudyWarnings warnings(study, true);
  const std::vector<std::string> above = warnings.sentences(&study.groups.front());
  std::string others;
  for (const std::string& warning : warnings.sentences()) {
    others += std::ranges::count(above, warning) == 0 ? element("p", warning, "warning") : "";
  }
  return section("results", "Results",
                 table.empty() ? "" : table + element("p", joined(notes, " "), "note") + others);
}

}  // namespace netkiln
