#include "formats/table/schema.hpp"

#include <algorithm>
#include <charconv>
#include <limits>

#include "formats/spelling.hpp"
#include "formats/table/records.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

/// 0 if the text is no whole number.
Index line_number_in(std::string_view text) {
  text = trimmed(text);
  Index line = 0;
  const char* end = text.data() + text.size();
  return std::from_chars(text.data(), end, line).ptr == end ? line : 0;
}

}  // namespace

std::string TableLayout::title() const {
  return sheet && sheet->is_one_of_several ? path + " (sheet " + in_quotes(sheet->name) + ')'
                                           : path;
}

std::vector<MissingMarks> missing_marks(const TablePlan& plan) {
  std::vector<MissingMarks> marks;
  marks.reserve(plan.size());
  for (const ColumnSchema& column : plan) {
    marks.emplace_back(column.missing);
  }
  return marks;
}

std::string separator_name(char separator) {
  if (separator == runs_of_tabs) {
    return "tabs";
  }
  return separator == '\t' ? "tab" : (separator == ' ' ? "spaces" : std::string(1, separator));
}

char separator_of(const std::string& name) {
  if (name == "tab" || name == "\\t") {
    return '\t';
  }
  if (name == "spaces" || name == "tabs") {
    return name == "tabs" ? runs_of_tabs : ' ';
  }
  if (name.size() != 1 || name.find_first_of("\"\r\n") == 0 || !is_ascii(name)) {
    throw InputError::in_option(
        "separator", in_quotes(name) + " cannot separate cells",
        "write one character in quotes, such as ';', or tab, tabs or spaces");
  }
  return name[0];
}

const SkippedRows* range_with(const std::vector<SkippedRows>& ranges, Index line) {
  const auto found = std::ranges::lower_bound(ranges, line, {}, &SkippedRows::last);
  return found != ranges.end() && found->first <= line ? &*found : nullptr;
}

std::vector<SkippedRows> stated_lines(const std::vector<std::string>& option, bool negated) {
  constexpr std::string_view negation = "not ";
  std::vector<SkippedRows> listed;
  for (const std::string& item : option) {
    const bool has_not = item.starts_with(negation);
    const std::string_view text = std::string_view(item).substr(has_not ? negation.size() : 0);
    const std::size_t dash = text.find('-');
    SkippedRows range{line_number_in(text.substr(0, dash)), std::numeric_limits<Index>::max()};
    if (!text.ends_with('-')) {
      range.last = dash == std::string::npos ? range.first : line_number_in(text.substr(dash + 1));
    }
    if (range.first < 1 || range.last < range.first) {
      throw InputError::in_option(
          "skip_rows", in_quotes(item) + " names no lines",
          "count them from 1, as in [2, 5-7, 300-], and write 'not 12' for one that is data");
    }
    if (has_not == negated) {
      listed.push_back(range);
    }
  }
  std::ranges::sort(listed, {}, &SkippedRows::first);
  std::vector<SkippedRows> ranges;
  for (const SkippedRows& range : listed) {
    if (!ranges.empty() && range.first <= ranges.back().last) {
      ranges.back().last = std::max(ranges.back().last, range.last);
    } else {
      ranges.push_back(range);
    }
  }
  return ranges;
}

void ColumnOptions::describe(Spec<ColumnOptions>& spec) {
  using Self = ColumnOptions;
  spec.option("kind", &Self::kind, "What its cells are. By default as found.")
      .one_of({"number", "date", "time", "category"});
  spec.option("unit", &Self::unit, "What may stand with its numbers, such as kg or %.");
  spec.option("decimal", &Self::decimal, "Its decimal mark.").one_of({"point", "comma"});
  spec.option("dates", &Self::dates, "How to read 01/02/2024 in it.")
      .one_of({"day_first", "month_first"});
  spec.option("missing", &Self::missing, "Missing values beside those of the whole table.");
}

}  // namespace netkiln
