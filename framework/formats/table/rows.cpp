#include "formats/table/rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <netkiln/host.hpp>

#include "formats/dictionary.hpp"
#include "formats/spelling.hpp"
#include "formats/step_rows.hpp"
#include "formats/table/quantity_reader.hpp"
#include "formats/table/text_column.hpp"
#include "formats/text/prose.hpp"
#include "support/messages.hpp"
#include "support/spill.hpp"
#include "support/text.hpp"

namespace netkiln {
namespace {

/// A text's position is kept in a float, unless its column is wide.
constexpr Index most_texts = 1 << 24;
constexpr std::size_t values_in_a_piece = 1 << 18;

/// Rows as records: each row's 32-bit values lie together, and so do its 64-bit ones.
class Records {
 public:
  explicit Records(const TablePlan& plan) : plan_(plan), texts(plan.size()), prose(plan.size()) {
    for (const ColumnSchema& column : plan) {
      slots_.push_back(column.is_wide ? wide_count_++ : narrow_count_++);
    }
  }

  /// Replaces each value of a text column by `positions[value]`.
  void renumber(std::size_t column, const std::vector<double>& positions) {
    const auto replace = [&](auto& values, Index stride) {
      for (Index at = slots_[column]; at < std::ssize(values); at += stride) {
        values[at] = positions[static_cast<Index>(values[at])];
      }
    };
    plan_[column].is_wide ? replace(wide, wide_count_) : replace(narrow, narrow_count_);
  }

  /// Gives the values away to `columns`, and is empty again.
  void move_into(std::vector<Column>& columns) {
    const Cells narrow_cells = Cells::of(std::exchange(narrow, {}), narrow_count_);
    const Cells wide_cells = Cells::of(std::exchange(wide, {}), wide_count_);
    for (std::size_t i = 0; i < columns.size(); ++i) {
      columns[i].cells = (plan_[i].is_wide ? wide_cells : narrow_cells).from(slots_[i]);
      if (columns[i].kind == Column::Kind::prose) {
        std::exchange(prose[i], {}).move_into(columns[i]);
      }
    }
    std::ranges::fill(texts, Dictionary());
    rows = 0;
  }

 private:
  const TablePlan& plan_;
  std::vector<Index> slots_;
  Index narrow_count_ = 0;
  Index wide_count_ = 0;

 public:
  Index rows = 0;
  LongArray<float> narrow;
  LongArray<double> wide;
  std::vector<Dictionary> texts;
  std::vector<StepRows<std::uint8_t>> prose;
};

struct GrowingTable {
  const TableLayout& layout;
  const TablePlan& plan;
  const TableOptions& options;
  const std::function<void(RawRows)>& take;
  std::vector<std::string>& notes;
  std::vector<MissingMarks> missing = missing_marks(plan);
  Records records{plan};
  std::size_t bytes_of_prose = 0;

  RawRows take_rows() {
    RawRows rows{records.rows, {}, layout.path, layout.names};
    for (std::size_t i = 0; i < plan.size(); ++i) {
      Column& column =
          rows.columns.emplace_back(Column{.name = plan[i].name,
                                           .kind = plan[i].kind.value_or(Column::Kind::number),
                                           .role = plan[i].role,
                                           .unit = plan[i].unit});
      if (plan[i].purpose == ColumnSchema::Purpose::indices) {
        column.field = column.name;
        column.is_embedded = true;
      }
      if (column.kind == Column::Kind::prose) {
        column.field = column.name;
        column.shape = {options.chosen_context()};
        column.reading = verbatim_reading(plan[i].is_verbatim);
        column.tokens = options.chosen_tokens();
      } else if (column.kind == Column::Kind::text) {
        TextMeanings meanings =
            interpret_texts(records.texts[i].texts(), plan[i], options, missing[i]);
        records.renumber(i, meanings.positions);
        column.texts = std::move(meanings.texts);
        if (!meanings.note.empty()) {
          notes.push_back(meanings.note);
        }
      }
    }
    records.move_into(rows.columns);
    bytes_of_prose = 0;
    return rows;
  }
};

class TableSink : public RowSink {
 public:
  explicit TableSink(GrowingTable& table) : table_(table) {}

  void add(const TableRow& row) override {
    const TablePlan& plan = table_.plan;
    Records& own = own_ ? *own_ : own_.emplace(plan);
    for (std::size_t i = 0; i < plan.size(); ++i) {
      const ColumnSchema& column = plan[i];
      const std::string_view cell = row.cells[column.position];
      double value = 0;
      if (column.kind == Column::Kind::text) {
        value = static_cast<double>(own.texts[i].add(cell));
      } else if (column.kind == Column::Kind::prose) {
        own.prose[i].add_row(prose_bytes(cell, column.is_verbatim));
        bytes_of_prose_ += cell.size();
      } else {
        value = QuantityReader(table_.layout.path, table_.missing[i]).read(cell, column, row.line);
      }
      column.is_wide ? own.wide.push_back(value) : own.narrow.push_back(static_cast<float>(value));
    }
    ++own.rows;
  }

  void finish(double progress) override {
    if (!own_) {
      return;
    }
    Records& all = table_.records;
    for (std::size_t i = 0; i < all.texts.size(); ++i) {
      if (own_->texts[i].size() > 0) {
        own_->renumber(i, add_texts(own_->texts[i], i));
      }
      all.prose[i].append(own_->prose[i], table_.layout.path);
    }
    append(all.narrow, own_->narrow, table_.take ? 1 : progress);
    append(all.wide, own_->wide, table_.take ? 1 : progress);
    all.rows += own_->rows;
    table_.bytes_of_prose += bytes_of_prose_;
    if (table_.take &&
        all.narrow.size() + all.wide.size() + table_.bytes_of_prose / 16 >= values_in_a_piece) {
      table_.take(table_.take_rows());
    }
  }

 private:
  /// Returns the whole table's number for each of this chunk's texts.
  std::vector<double> add_texts(const Dictionary& texts, std::size_t column) const {
    Dictionary& all = table_.records.texts[column];
    std::vector<double> positions;
    for (const std::string& text : texts.texts()) {
      positions.push_back(static_cast<double>(all.add(text)));
    }
    if (all.size() > most_texts && !table_.plan[column].is_wide) {
      throw file_error(
          table_.layout.path, 0,
          fmt::format("column {} has more than {}", in_quotes(table_.plan[column].name),
                      counted(most_texts, "different text")),
          "list it in dataset.ignore");
    }
    return positions;
  }

  /// Makes room for the whole file early: a copy near its end would double the memory. Pages that
  /// stay unused cost nothing.
  template <class T>
  void append(LongArray<T>& all, const LongArray<T>& more, double progress) const {
    const auto needed = static_cast<double>(all.size() + more.size());
    const double expected =
        std::max(needed, std::min(needed / progress, room_for_data() / 3 / sizeof(T)));
    if (expected > static_cast<double>(all.capacity())) {
      require_memory(needed * sizeof(T), table_.layout.path);
      all.reserve(static_cast<std::size_t>(1.5 * expected));
    }
    all.insert(all.end(), more.begin(), more.end());
  }

  GrowingTable& table_;
  std::optional<Records> own_;
  std::size_t bytes_of_prose_ = 0;
};

/// "skipped lines 42 and 83 of FILE, rows of totals such as 'North Total'".
std::string describe_reason(const TableLayout& layout, SkippedRows::Reason reason,
                            const Lines& lines) {
  constexpr Index most_listed = 6;
  if (reason == SkippedRows::Reason::stated) {
    return fmt::format("skipped {} of {} that dataset.skip_rows lists", counted(lines.count, "row"),
                       layout.path);
  }
  const bool is_one = lines.count == 1;
  std::string listed;
  for (Index count = 0; const SkippedRows& rows : layout.skipped) {
    if (rows.reason == reason && ++count <= most_listed) {
      listed += fmt::format("{}{}", count == 1 ? "" : (count == lines.count ? " and " : ", "),
                            rows.first);
    }
  }
  if (lines.count > most_listed) {
    listed += fmt::format(" and {} more", with_commas(lines.count - most_listed));
  }
  std::string sort = is_one ? "a note" : "notes";
  if (reason != SkippedRows::Reason::note) {
    sort = fmt::format("{} of {}", is_one ? "a row" : "rows",
                       reason == SkippedRows::Reason::units ? "units" : "totals");
  }
  return fmt::format(
      "skipped {} {} of {}, {} ({}{}); if {} data, set dataset.skip_rows to ['not {}']",
      is_one ? "line" : "lines", listed, layout.path, sort, in_quotes(lines.label),
      is_one ? "" : " and so on", is_one ? "it is" : "one is", lines.first);
}

void describe_layout(const TableLayout& layout, const TableOptions& options,
                     std::vector<std::string>& notes) {
  if (layout.sheet && layout.sheet->is_one_of_several && options.sheet.empty()) {
    notes.push_back(fmt::format("read the sheet {} of {}; dataset.sheet chooses another",
                                in_quotes(layout.sheet->name), layout.path));
  }
  if (layout.title_rows > 0) {
    notes.push_back(fmt::format("skipped {} above the table in {}",
                                counted(layout.title_rows, "title row"), layout.path));
  }
  const auto units =
      std::ranges::count(layout.skipped, SkippedRows::Reason::units, &SkippedRows::reason);
  if (const Index rows = std::ssize(layout.header_rows) - units; rows > 1) {
    notes.push_back(fmt::format("the header of {} has {} rows, which give the names {}",
                                layout.path, rows, some_of(layout.names, 12)));
  }
  if (layout.keeps_empty_rows && !layout.has_header) {
    notes.push_back("read each line of " + layout.path + " as a text");
  }
}

void describe_skipped(const ScanResult& scan, const TableLayout& layout,
                      std::vector<std::string>& notes) {
  const auto describe = [&](const Lines& lines, const std::string& text) {
    if (lines.count > 0) {
      notes.push_back(fmt::format("{} in {}, first line {}", text, layout.path, lines.first));
    }
  };
  describe(scan.headers, "skipped " + counted(scan.headers.count, "repeat") + " of the header");
  describe(scan.comments, "skipped " + counted(scan.comments.count, "comment"));
  describe(scan.stray_quotes, "a quote that encloses no cell is kept as text: " +
                                  counted(scan.stray_quotes.count, "row"));
  for (std::size_t reason = 0; reason < scan.skipped.size(); ++reason) {
    if (const Lines& lines = scan.skipped[reason]; lines.count > 0) {
      notes.push_back(describe_reason(layout, static_cast<SkippedRows::Reason>(reason), lines));
    }
  }
}

}  // namespace

TableRows read_table(const TableSchema& schema, const TableOptions& options,
                     const std::function<void(RawRows)>& take) {
  const TableLayout& layout = schema.layout;
  std::vector<std::string> notes;
  describe_layout(layout, options, notes);
  GrowingTable table{layout, schema.columns, options, take, notes};
  ScanResult scan =
      scan_rows(layout, false, [&table] { return std::make_unique<TableSink>(table); });
  if (scan.last_line == 0) {
    throw file_error(layout.path, 0, "there are no rows of data below the header",
                     "save the whole table");
  }
  // Those below the data shift no row, and spreadsheets leave many there.
  if (scan.empty.count > 0 && scan.empty.first < scan.last_line) {
    const std::string text = fmt::format(
        "skipped each blank line and each row whose cells are all empty in {}, first line {}",
        layout.path, scan.empty.first);
    if (take) {
      warn(text +
           "; they get no answer, so the later answers do not line up with the file's "
           "lines: remove them, or write NA in their cells");
    } else {
      notes.push_back(text);
    }
  }
  describe_skipped(scan, layout, notes);
  if (take && table.records.rows > 0) {
    take(table.take_rows());
  }
  RawRows rows = table.take_rows();
  return {std::move(rows), std::move(notes), std::move(scan.last_cells)};
}

}  // namespace netkiln
