#include "formats/sniff/dialect.hpp"

#include <algorithm>
#include <map>

#include "formats/numbers.hpp"
#include "formats/spelling.hpp"
#include "formats/table/records.hpp"

namespace netkiln {
namespace {

constexpr int sampled_lines = 200;

TableSample split_sample(const TextChunk& start, char separator) {
  TableSample sample{separator};
  std::map<Index, Index> widths;
  split_rows(start, separator, 0, [&](const TableRow& row) {
    sample.rows.push_back({row.line, {row.cells.begin(), row.cells.end()}, row.text[0] == '"'});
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
  split_rows({cell + '\n', 1, true}, ' ', 0, [&numbers](const TableRow& row) {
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
  if (2 * best.regular_rows <= rows) {
    return spaced.regular_rows > best.regular_rows;
  }
  const auto hides_numbers = [](const SampleRow& row) {
    return std::ranges::any_of(row.cells, holds_spaced_numbers);
  };
  return best.separator == '\t' && 2 * std::ranges::count_if(best.rows, hides_numbers) > rows;
}

/// Tabs that line columns up leave rows of unlike lengths.
bool prefers_runs_of_tabs(const TableSample& runs, const TableSample& best) {
  return best.separator == '\t' && runs.regular_rows > best.regular_rows &&
         10 * runs.regular_rows >= 9 * std::ssize(runs.rows);
}

TableSample most_regular(const TextChunk& start, const TableFormat& usual) {
  // A semicolon comes before a comma, which is a decimal mark where both are regular.
  std::string candidates = "\t;,|";
  if (usual.separator.size() == 1) {
    candidates += separator_of(usual.separator);
  }
  TableSample best;
  for (const char candidate : candidates) {
    TableSample sample = split_sample(start, candidate);
    if (sample.regular_rows > best.regular_rows || (best.regular_rows == 0 && candidate == ',')) {
      best = std::move(sample);
    }
  }
  if (TableSample runs = split_sample(start, runs_of_tabs); prefers_runs_of_tabs(runs, best)) {
    best = std::move(runs);
  }
  TableSample spaced = split_sample(start, ' ');
  return prefers_spaces(spaced, best) ? spaced : best;
}

/// The length of a line's comment mark. A mark that is a whole cell, as in "#,name", is a name.
std::size_t comment_mark(std::string_view line) {
  const std::size_t length = line.starts_with("//") ? 2 : line.find_first_not_of("#%");
  return length < line.size() && line.find_first_of(",;|\t", length) != length ? length : 0;
}

/// Removes the comments at the start, and returns the last one without its mark. If such lines
/// also come further down they are data, as colours are.
TextChunk take_comments(TextChunk& start, Index& count) {
  const std::string& text = start.text;
  TextChunk last{"", 0, true};
  std::size_t end = 0;
  Index rows = 0;
  Index marked_rows = 0;
  Index line = start.first_line;
  for (std::size_t at = 0; at < text.size() && rows < sampled_lines; ++line) {
    const std::size_t from = std::exchange(at, line_end(text, at));
    const std::string_view content = std::string_view(text).substr(from, at - from);
    const std::size_t mark = comment_mark(content);
    if (mark > 0 && rows == 0) {
      last = {std::string(content.substr(mark)), line, true};
      end = at;
      ++count;
    } else if (!trimmed(content).empty()) {
      ++rows;
      marked_rows += mark > 0 ? 1 : 0;
    }
  }
  if (count == 0 || 10 * (marked_rows - 1) >= rows || marked_rows == rows) {
    count = 0;
    return {};
  }
  start = {text.substr(end), last.first_line + 1};
  return last;
}

/// Leaves them blank, so that the others keep their numbers.
void erase_lines(TextChunk& start, const std::vector<SkippedRows>& skipped) {
  std::string kept;
  Index line = start.first_line;
  for (std::size_t at = 0; at < start.text.size(); ++line) {
    const std::size_t from = std::exchange(at, line_end(start.text, at));
    kept += range_with(skipped, line) != nullptr ? " \n" : start.text.substr(from, at - from);
  }
  start.text = std::move(kept);
}

void keep_first_lines(std::string& text) {
  std::size_t end = 0;
  for (int line = 0; line < sampled_lines && end < text.size();) {
    const std::size_t from = std::exchange(end, line_end(text, end));
    line += trimmed(std::string_view(text).substr(from, end - from)).empty() ? 0 : 1;
  }
  text.resize(end);
}

}  // namespace

TableSample sample_table(TextChunk start, const TableFormat& given, const TableFormat& usual) {
  if (!given.skip_rows.empty()) {
    erase_lines(start, stated_lines(given.skip_rows, false));
  }
  std::string separator = given.separator;
  // Excel's own note, such as "sep=;".
  if (const std::size_t first = line_end(start.text, 0);
      start.text.starts_with("sep=") && first <= 7) {
    separator = separator.empty() ? start.text.substr(4, 1) : separator;
    start.text.erase(0, first);
    ++start.first_line;
  }
  Index comment_lines = 0;
  const TextChunk comment = take_comments(start, comment_lines);
  keep_first_lines(start.text);
  start.is_last = true;
  TableSample sample =
      separator.empty() ? most_regular(start, usual) : split_sample(start, separator_of(separator));
  sample.comment_lines = comment_lines;
  for (SampleRow& row : split_sample(comment, sample.separator).rows) {
    sample.last_comment = std::move(row);
  }
  return sample;
}

}  // namespace netkiln
