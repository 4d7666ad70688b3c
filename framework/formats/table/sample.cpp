#include "formats/table/sample.hpp"

#include <algorithm>
#include <map>

#include "formats/messages.hpp"
#include "formats/numbers.hpp"
#include "formats/spelling.hpp"
#include "formats/table/records.hpp"

namespace netkiln {
namespace {

constexpr int sampled_lines = 200;

char separator_of(const std::string& name) {
  if (name == "tab" || name == "\\t") {
    return '\t';
  }
  if (name == "spaces") {
    return ' ';
  }
  if (name.size() != 1 || name.find_first_of("\"\r\n") == 0 || !is_ascii(name)) {
    throw InputError::in_option("separator", in_quotes(name) + " cannot separate cells",
                                "write one character in quotes, such as ';', or tab or spaces");
  }
  return name[0];
}

TableSample split_sample(const TextChunk& start, char separator) {
  TableSample sample{separator};
  std::map<Index, Index> widths;
  split_rows(start, separator, [&](const TableRow& row) {
    sample.rows.push_back({row.line, {row.cells.begin(), row.cells.end()}});
    ++widths[std::ssize(row.cells)];
  });
  for (const auto& [width, rows] : widths) {
    if (width > 1 && rows >= sample.regular_rows) {
      sample.width = width;
      sample.regular_rows = rows;
    }
  }
  return sample;
}

/// Whether a cell is itself several numbers, as when spaces and tabs both separate.
bool holds_spaced_numbers(const std::string& cell) {
  Index numbers = 0;
  split_rows({cell + '\n'}, ' ', [&numbers](const TableRow& row) {
    numbers =
        std::ranges::count_if(row.cells, [](auto word) { return plain_number(word).has_value(); });
    numbers = numbers == std::ssize(row.cells) ? numbers : 0;
  });
  return numbers > 1;
}

bool prefers_spaces(const TableSample& spaced, const TableSample& best) {
  const Index rows = std::ssize(spaced.rows);
  if (2 * spaced.regular_rows < rows || spaced.regular_rows < best.regular_rows) {
    return false;
  }
  if (2 * best.regular_rows < rows) {
    return spaced.regular_rows > best.regular_rows;
  }
  const auto hides_numbers = [](const SampleRow& row) {
    return std::ranges::any_of(row.cells, holds_spaced_numbers);
  };
  return best.separator == '\t' && 2 * std::ranges::count_if(best.rows, hides_numbers) > rows;
}

}  // namespace

TableSample sample_table(TextChunk start, const TableFormat& given, const TableFormat& usual) {
  std::string& text = start.text;
  std::size_t end = 0;
  for (int line = 0; line < sampled_lines && end < text.size();) {
    const std::size_t from = std::exchange(end, line_end(text, end));
    line += trimmed(std::string_view(text).substr(from, end - from)).empty() ? 0 : 1;
  }
  text.resize(end);

  std::string separator = given.separator;
  // Excel's own note, such as "sep=;".
  if (const std::size_t first = line_end(text, 0); text.starts_with("sep=") && first <= 7) {
    separator = separator.empty() ? text.substr(4, 1) : separator;
    text.erase(0, first);
    ++start.first_line;
  }
  if (!separator.empty()) {
    return split_sample(start, separator_of(separator));
  }
  // A semicolon comes before a comma, which is a decimal mark where both are regular.
  std::string candidates = "\t;,|";
  if (!usual.separator.empty() && separator_of(usual.separator) != ' ') {
    candidates += separator_of(usual.separator);
  }
  TableSample best;
  for (const char candidate : candidates) {
    TableSample sample = split_sample(start, candidate);
    if (sample.regular_rows > best.regular_rows || (best.regular_rows == 0 && candidate == ',')) {
      best = std::move(sample);
    }
  }
  TableSample spaced = split_sample(start, ' ');
  return prefers_spaces(spaced, best) ? spaced : best;
}

}  // namespace netkiln
