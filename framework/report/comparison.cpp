#include "report/comparison.hpp"

#include <fmt/format.h>

#include "config/tree.hpp"
#include "report/csv_table.hpp"
#include "report/escape.hpp"
#include "report/table.hpp"
#include "support/text.hpp"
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

std::string study_markdown(const Study& study, const TableChoice& choice) {
  const StudyTable table = table_of(study, choice);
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

std::string study_latex(const Study& study, const TableChoice& choice) {
  const StudyTable table = table_of(study, choice);
  const TextRows rows = text_rows(table, escape_latex, "\\textbf{{{}}}");
  std::string text = "\\begin{table}\n\\centering\n\\caption{" +
                     escape_latex(joined(table.notes, " ")) + "}\n\\medskip\n\\begin{tabular}{l" +
                     table.alignment + "}\n\\hline\n";
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const bool is_ruled = row == 1 || row == study.groups.size() + 1;
    text += (is_ruled ? "\\hline\n" : "") + joined(rows[row], " & ") + " \\\\\n";
  }
  return text + "\\hline\n\\end{tabular}\n\\end{table}\n";
}

std::string whole_json(const Study& study, const TableChoice& choice) {
  if (!choice.columns.empty() || !choice.labels.empty() || !choice.caption.empty()) {
    throw InputError("JSON has every figure under its own name",
                     "leave out --columns, --label and --caption, or choose another --format");
  }
  return study_json(study);
}

}  // namespace

std::string study_text(const Study& study, const TableChoice& choice) {
  const StudyTable table = table_of(study, choice);
  const auto as_it_is = [](std::string_view text) { return std::string(text); };
  return format_table(text_rows(table, as_it_is, "{}"), 'l' + table.alignment) + '\n' +
         joined(table.notes, "\n") + '\n';
}

StudyFormat study_format(const std::string& name) {
  const Entries<StudyFormat> formats{{"text", study_text},
                                     {"json", whole_json},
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
