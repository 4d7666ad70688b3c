#include "formats/sniff/skipped_rows.hpp"

#include <algorithm>
#include <deque>
#include <utility>

#include "formats/numbers.hpp"
#include "formats/sniff/row_sketch.hpp"
#include "formats/table/cells.hpp"

namespace netkiln {
namespace {

constexpr std::size_t most_note_rows = 50;
constexpr std::size_t longest_kept_label = 200;
/// Past the first count of cells only rows with a word for a total are kept one by one, and past
/// the second none but the last.
constexpr std::size_t cells_of_any_rows = 1 << 20;
constexpr std::size_t cells_of_named_rows = 1 << 21;

double step_of(std::string_view number, char decimal_mark) {
  const std::size_t last = number.find_last_of("123456789");
  if (last == std::string::npos || number.find_first_of("eE") != std::string::npos) {
    return last == std::string::npos ? std::numeric_limits<double>::infinity() : 0;
  }
  const std::size_t mark = std::min(number.find(decimal_mark), number.size());
  double step = 1;
  for (std::size_t at = mark; at < last; ++at) {
    step /= 10;
  }
  for (std::size_t at = last + 1; at < mark; ++at) {
    step *= number[at] == '0' ? 10 : 1;
  }
  return step;
}

/// Only the sums depend on it. The columns' own marks are settled once the totals are left out.
bool leans_to_decimal_commas(const TableLayout& layout, const TableOptions& options) {
  if (!options.decimal.empty() || layout.sheet) {
    return options.decimal == "comma";
  }
  Index lean = 0;
  split_rows(layout.reader().next(1 << 14), layout.separator, layout.cell_count,
             [&lean](const TableRow& row) {
               for (const std::string_view cell : row.cells) {
                 if (cell.find_first_of(".,") != std::string::npos) {
                   const std::string_view number = split_unit(cell).number;
                   lean += written_number(number, true) ? 1 : 0;
                   lean -= written_number(number, false) ? 1 : 0;
                 }
               }
             });
  return lean > 0 || (lean == 0 && layout.separator == ';');
}

/// The sketches of a table's rows, in bounded memory.
struct TableSketch {
  std::size_t width;
  bool decimal_comma;
  MissingMarks missing;
  TableBody body = {};
  std::vector<KeptRow> kept = {};
  RowTallies passed = {};
  std::deque<RowSketch> tail = {};

  void add(RowSketch row) {
    tail.push_back(std::move(row));
    if (tail.size() <= most_note_rows) {
      return;
    }
    const RowSketch& oldest = tail.front();
    body.add(oldest);
    // A row costs about as much as ten more cells.
    if (kept.size() * (oldest.amounts.size() + 10) <
        (oldest.mark == RowSketch::Mark::word ? cells_of_named_rows : cells_of_any_rows)) {
      keep(std::move(tail.front()));
    } else {
      passed.add(oldest);
    }
    tail.pop_front();
  }

  void keep(RowSketch row) { kept.push_back({std::move(row), std::exchange(passed, {})}); }
};

class SketchSink : public RowSink {
 public:
  explicit SketchSink(TableSketch& table) : table_(table) {}

  void add(const TableRow& row) override {
    const std::string_view text = row.text.substr(0, row.text.size() - row.rest.size());
    const std::size_t count = std::min(table_.width, sketched_columns);
    RowSketch& sketch = rows_.emplace_back(
        RowSketch{row.line, row.line + std::max<Index>(std::ranges::count(text, '\n') - 1, 0),
                  std::vector<Amount>(count)});
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t position = i < sketched_columns / 2 ? i : table_.width - count + i;
      if (position < row.cells.size() && !row.cells[position].empty()) {
        add_cell(row.cells[position], i, sketch);
      }
    }
    if (sketch.mark == RowSketch::Mark::none && sketch.filled < std::ssize(sketch.amounts)) {
      sketch.mark = RowSketch::Mark::gaps;
    }
  }

  bool add_uneven(const TableRow& row) override {
    add(row);
    rows_.back().is_uneven = true;
    return true;
  }

  void finish(double /*progress*/) override {
    for (RowSketch& row : rows_) {
      table_.add(std::move(row));
    }
  }

 private:
  void add_cell(std::string_view cell, std::size_t column, RowSketch& sketch) const {
    const bool comma = table_.decimal_comma;
    Measure measure{cell};
    std::optional<double> number = plain_number(comma ? "" : cell);
    if (!number && cell.substr(0, 8).find_first_of("0123456789") != std::string::npos) {
      measure = split_unit(cell);
      number = written_number(measure.number, comma);
    }
    const bool is_first = sketch.filled++ == 0;
    if (number ? table_.missing.lists(*number)
               : is_missing_number(cell) || table_.missing.lists(cell)) {
      return;
    }
    if (number) {
      sketch.amounts[column] = {*number, step_of(measure.number, comma ? ',' : '.')};
    }
    if (!number || measure.has_word) {
      sketch.words.set(column);
      if (total_word_in(cell) != TotalWord::none) {
        sketch.mark = RowSketch::Mark::word;
      }
      if (is_first) {
        sketch.label = cell.substr(0, longest_kept_label);
        sketch.label_column = column;
      }
    }
  }

  TableSketch& table_;
  std::vector<RowSketch> rows_;
};

/// Whether a column's value in this row is the sum of all its others.
bool holds_column_sum(const Column& column, Index row, Index count) {
  constexpr Index rows_that_show_the_size = 1000;
  const double total = column.cells.at(row);
  double sum = 0;
  for (Index other = 0; other < count && std::abs(total) > 0; ++other) {
    const double value = other == row ? NAN : column.cells.at(other);
    if (other < rows_that_show_the_size && std::abs(value) >= std::abs(total)) {
      return false;
    }
    sum += std::isnan(value) ? 0 : value;
  }
  return std::abs(sum - total) < 0.005 * std::abs(total);
}

}  // namespace

bool sniff_skipped_rows(TableLayout& layout, const TableOptions& options, bool only_start) {
  // A line of prose is a text whatever it says.
  if (layout.keeps_empty_rows) {
    return true;
  }
  const bool is_json = !layout.keys.empty();
  TableSketch table{layout.names.size(), !is_json && leans_to_decimal_commas(layout, options),
                    MissingMarks(options.missing)};
  const bool whole = scan_rows(layout, only_start && !layout.sheet, [&table] {
                       return std::make_unique<SketchSink>(table);
                     }).reached_end;
  const std::vector<RowSketch> tail(table.tail.begin(), table.tail.end());
  const Index data_rows =
      std::ssize(tail) - (whole && !is_json ? count_notes(table.body, tail) : 0);
  std::vector<SkippedRows> found;
  for (Index i = 0; i < std::ssize(tail); ++i) {
    const RowSketch& row = tail[i];
    if (i < data_rows) {
      table.keep(row);
    } else {
      const bool is_total = total_word_in(row.label) == TotalWord::total;
      found.push_back(
          {row.line, row.line, is_total ? SkippedRows::Reason::total : SkippedRows::Reason::note});
    }
  }
  for (const Index line : find_totals(table.kept, whole)) {
    found.push_back({line, line, SkippedRows::Reason::total});
  }
  if (!whole) {
    return !found.empty() && sniff_skipped_rows(layout, options, false);
  }
  const std::vector<SkippedRows> data = stated_lines(options.skip_rows, true);
  std::ranges::copy_if(found, std::back_inserter(layout.skipped), [&data](const SkippedRows& rows) {
    return range_with(data, rows.first) == nullptr;
  });
  std::ranges::sort(layout.skipped, {}, &SkippedRows::first);
  return true;
}

bool may_have_skipped_rows(const TableRows& read) {
  const std::vector<std::string>& cells = read.last_cells;
  const Index filled = std::ssize(cells) - std::ranges::count(cells, "");
  const auto names_total = [](const std::string& cell) {
    return total_word_in(cell) != TotalWord::none;
  };
  const auto holds_sum = [count = read.rows.count](const Column& column) {
    return column.kind == Column::Kind::number &&
           (holds_column_sum(column, 0, count) || holds_column_sum(column, count - 1, count));
  };
  return (filled <= 2 && filled < std::ssize(cells)) || std::ranges::any_of(cells, names_total) ||
         std::ranges::any_of(read.rows.columns, holds_sum);
}

}  // namespace netkiln
