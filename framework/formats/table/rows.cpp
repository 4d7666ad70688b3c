#include "formats/table/rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "formats/dictionary.hpp"
#include "formats/messages.hpp"
#include "formats/numbers.hpp"
#include "formats/spelling.hpp"
#include "formats/table/cells.hpp"
#include "formats/table/scan.hpp"

namespace netkiln {
namespace {

/// A text's position is kept in a float.
constexpr Index most_texts = 1 << 24;

/// Reads by the known way, or else by both if they agree.
template <class Read>
std::optional<double> read_either(std::string_view cell, std::optional<bool> way, Read read) {
  const std::optional<double> value = read(cell, way.value_or(false));
  return way || value == read(cell, true) ? value : std::nullopt;
}

struct GrowingTable {
  const TableLayout& layout;
  const TablePlan& plan;
  const TableOptions& options;
  Examples examples = {};
  std::vector<Dictionary> texts = std::vector<Dictionary>(plan.columns.size());
};

class TableSink : public RowSink {
 public:
  explicit TableSink(GrowingTable& table) : table_(table), plan_(table.plan) {}

  void add(const TableRow& row) override {
    texts_.resize(plan_.columns.size());
    for (Index i = 0; i < std::ssize(plan_.columns); ++i) {
      const ColumnPlan& column = plan_.columns[i];
      const std::string_view cell = row.cells[column.position];
      const double value = column.kind == Column::Kind::text
                               ? static_cast<double>(texts_[i].add(cell))
                               : quantity(cell, i, row.line);
      if (i < plan_.feature_count) {
        rows_.inputs.push_back(static_cast<float>(value));
      } else {
        rows_.targets.push_back(value);
      }
    }
    if (plan_.id) {
      rows_.ids.emplace_back(row.cells[*plan_.id]);
    }
    if (plan_.group) {
      rows_.groups.emplace_back(row.cells[*plan_.group]);
    }
  }

  void finish(double progress) override {
    for (Index i = 0; i < std::ssize(texts_); ++i) {
      if (texts_[i].size() > 0 && i < plan_.feature_count) {
        renumber(i, rows_.inputs, i, plan_.feature_count);
      } else if (texts_[i].size() > 0) {
        renumber(i, rows_.targets, 0, 1);
      }
    }
    Examples& all = table_.examples;
    append(all.inputs, rows_.inputs, progress);
    append(all.targets, rows_.targets, progress);
    append(all.ids, rows_.ids, progress);
    append(all.groups, rows_.groups, progress);
  }

 private:
  bool is_listed_missing(std::string_view cell) const {
    return std::ranges::find(table_.options.missing, cell) != table_.options.missing.end();
  }

  double quantity(std::string_view cell, Index i, Index line) const {
    const ColumnPlan& column = plan_.columns[i];
    const bool is_date = column.kind == Column::Kind::date;
    if (cell.empty() || is_listed_missing(cell)) {
      return NAN;
    }
    if (!is_date && (column.decimal_comma == false || cell.find('.') == std::string_view::npos)) {
      // The usual case, inlined: it is a third of the time of reading a large table.
      if (const std::optional<double> number = plain_number(cell)) {
        return *number;
      }
    }
    if (const auto value = is_date ? read_either(cell, column.day_first, written_date)
                                   : read_either(cell, column.decimal_comma, written_number)) {
      return *value;
    }
    if (is_missing_number(cell)) {
      return NAN;
    }
    const std::string other = i < plan_.feature_count
                                  ? "list the column in dataset.categorical"
                                  : "for classes use the loss softmax_cross_entropy";
    const bool is_respelled = is_quantity(cell) && written_date(cell, true).has_value() == is_date;
    throw file_error(
        table_.layout.path, line,
        fmt::format("column {} must hold {}, but here it has {}", in_quotes(column.name),
                    is_date ? "dates" : "numbers", in_quotes(cell)),
        is_respelled ? fmt::format("spell it like the others, or correct dataset.{}",
                                   is_date ? "dates" : "decimal")
                     : "correct the cell, list such text in dataset.missing, or " + other);
  }

  /// Turns this chunk's numbers for a column's texts into the whole table's.
  template <class T>
  void renumber(Index column, std::vector<T>& values, Index first, Index stride) {
    const auto& labels = table_.options.labels;
    std::vector<T> numbers;
    for (const std::string& text : texts_[column].texts()) {
      const auto label =
          column < plan_.feature_count
              ? labels.end()
              : std::ranges::find_if(labels, [&](auto& each) { return each.first == text; });
      const bool is_missing =
          label == labels.end() && (is_missing_text(text) || is_listed_missing(text));
      const std::string spelled = canonical_text(label == labels.end() ? text : label->second);
      numbers.push_back(is_missing ? NAN : static_cast<T>(table_.texts[column].add(spelled)));
    }
    if (table_.texts[column].size() > most_texts) {
      throw file_error(
          table_.layout.path, 0,
          fmt::format("column {} has more than {}", in_quotes(plan_.columns[column].name),
                      counted(most_texts, "different text")),
          "list it in dataset.ignore");
    }
    for (Index at = first; at < std::ssize(values); at += stride) {
      values[at] = numbers[static_cast<Index>(values[at])];
    }
  }

  /// Makes room for the whole file early: a copy near its end would double the memory. Pages that
  /// stay unused cost nothing.
  template <class T>
  void append(std::vector<T>& all, std::vector<T>& more, double progress) const {
    const auto needed = static_cast<double>(all.size() + more.size());
    const double expected =
        std::max(needed, std::min(needed / progress, memory_bytes() / 3 / sizeof(T)));
    if (expected > static_cast<double>(all.capacity())) {
      require_memory(needed * sizeof(T), table_.layout.path);
      all.reserve(static_cast<std::size_t>(1.5 * expected));
    }
    all.insert(all.end(), std::make_move_iterator(more.begin()),
               std::make_move_iterator(more.end()));
  }

  GrowingTable& table_;
  const TablePlan& plan_;
  Examples rows_;
  std::vector<Dictionary> texts_;
};

}  // namespace

TableFile read_planned_rows(const TableLayout& layout, const TablePlan& plan,
                            const TableOptions& options) {
  GrowingTable table{layout, plan, options};
  const ScanResult scan =
      scan_rows(layout, false, [&table] { return std::make_unique<TableSink>(table); });
  TableFile file{std::move(table.examples)};
  Examples& examples = file.examples;
  examples.shape = {plan.feature_count};
  examples.source = layout.path;
  examples.file_columns = layout.names;
  examples.id_name = plan.id ? layout.names[*plan.id] : "";
  examples.target_width = std::ssize(plan.columns) - plan.feature_count;
  for (Index i = 0; i < std::ssize(plan.columns); ++i) {
    const ColumnPlan& column = plan.columns[i];
    if (i < plan.feature_count) {
      examples.columns.push_back(
          {column.name, column.kind.value_or(Column::Kind::number), table.texts[i].texts()});
    } else {
      examples.target_names.push_back(column.name);
      examples.labels = table.texts[i].texts();
    }
  }
  if (examples.rows() == 0) {
    throw file_error(layout.path, 0, "there are no rows of data below the header",
                     "save the whole table");
  }
  // Those below the data shift no row, and spreadsheets leave many there.
  if (scan.empty_line > 0 && scan.empty_line < scan.last_line) {
    file.notes.push_back(
        fmt::format("skipped each row of {} whose cells are all empty, first line {}", layout.path,
                    scan.empty_line));
  }
  if (scan.totals_line > 0) {
    file.notes.push_back(
        fmt::format("skipped line {} of {}, a row of totals", scan.totals_line, layout.path));
  }
  return file;
}

}  // namespace netkiln
