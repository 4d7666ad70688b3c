#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <netkiln/formats.hpp>
#include <set>

#include "formats/sniff/sniff.hpp"
#include "formats/table/plan.hpp"
#include "formats/table/rows.hpp"
#include "formats/table/table_pictures.hpp"
#include "formats/typed/typed_file.hpp"
#include "formats/typed/typed_rows.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

struct TableFile {
  TableSchema schema;
  RawRows rows;
};

/// An answer is recorded only if all the columns that have one agree.
std::string shared_answer(const TablePlan& plan, std::optional<bool> ColumnSchema::*question,
                          const std::string& if_false, const std::string& if_true) {
  std::set<std::optional<bool>> answers;
  for (const ColumnSchema& column : plan) {
    answers.insert(column.*question);
  }
  if (answers.contains(true) == answers.contains(false)) {
    return {};
  }
  return answers.contains(true) ? if_true : if_false;
}

/// As it was given or found. `decimal` and `dates` are set only if a cell depends on them.
TableFormat format_in(const TableSchema& schema, const TableOptions& options) {
  const auto& [layout, columns] = schema;
  return {layout.has_header,
          layout.sheet || !layout.keys.empty() ? "" : separator_name(layout.separator),
          shared_answer(columns, &ColumnSchema::decimal_comma, "point", "comma"),
          shared_answer(columns, &ColumnSchema::day_first, "month_first", "day_first"),
          layout.encoding,
          layout.sheet ? layout.sheet->name : "",
          options.header_rows};
}

/// A row that is refused right below the header is often one of units.
InputError with_advice_to_skip(const InputError& error, const TableLayout& layout) {
  std::vector<Diagnostic> diagnostics = error.diagnostics();
  if (Diagnostic& first = diagnostics[0]; layout.has_header && layout.keys.empty() &&
                                          first.place.line == layout.first_line &&
                                          first.hint.find("skip_rows") == std::string::npos) {
    first.hint = fmt::format(
        "if this row has units or names, skip it with dataset.skip_rows={}; "
        "otherwise {}",
        layout.first_line, first.hint);
  }
  return InputError(std::move(diagnostics));
}

/// The first rows nearly always show how to read the rest. If they misled, all rows decide.
TableFile sniff_and_read(TableSniffer& sniffer, const TableOptions& options, RawData& data,
                         const std::function<void(RawRows)>& take = {}) {
  TableSchema schema;
  std::optional<TableRows> read;
  try {
    // Rows that were handed over cannot be read again, so then all rows decide from the start.
    if (!take) {
      schema = sniffer.sniff(true);
      read = read_table(schema, options);
    }
  } catch (const InputError&) {
    read.reset();
  }
  if (!read || !sniffer.holds_for(schema, *read)) {
    read.reset();
    schema = sniffer.sniff(false);
    try {
      read = read_table(schema, options, take);
    } catch (const InputError& error) {
      throw with_advice_to_skip(error, schema.layout);
    }
  }
  std::ranges::move(read->notes, std::back_inserter(data.notes));
  read->rows.schema = schema_json(schema, options);
  return {std::move(schema), std::move(read->rows)};
}

void describe_format(const TableFormat& format, RawData& data) {
  const bool is_sheet = !format.sheet.empty();
  const bool is_json = !is_sheet && format.separator.empty();
  const std::string separator =
      ", separator " +
      (format.separator.size() == 1 ? in_quotes(format.separator) : format.separator);
  const std::string header = format.header == true ? "a header" : "no header";
  data.notes.push_back(fmt::format(
      "read with {}{}{}{}", is_json ? "a row for each JSON record" : header,
      is_sheet || is_json ? "" : separator, format.decimal == "comma" ? ", decimal commas" : "",
      format.dates.empty() ? "" : ", dates " + format.dates));
  if (!is_json) {
    data.found = {{"header", Value::of_boolean(format.header == true)},
                  {is_sheet ? "sheet" : "separator",
                   Value::of_text(is_sheet ? format.sheet : format.separator)}};
  }
  if (format.decimal == "comma" || (!format.decimal.empty() && format.separator == ";")) {
    data.found.push_back({"decimal", Value::of_text(format.decimal)});
  }
  if (!format.dates.empty()) {
    data.found.push_back({"dates", Value::of_text(format.dates)});
  }
}

void describe_unused(const TableLayout& layout, const TablePlan& plan, bool is_series,
                     RawData& data) {
  std::vector<bool> used(layout.names.size());
  for (const ColumnSchema& column : plan) {
    used[column.position] = used[column.position] || column.role == Column::Role::input ||
                            column.role == Column::Role::target || is_series;
  }
  std::vector<std::string> unused;
  for (std::size_t i = 0; i < used.size(); ++i) {
    if (!used[i]) {
      unused.push_back(layout.names[i]);
    }
  }
  if (!unused.empty()) {
    data.notes.push_back("not learned from: " + some_of(unused, 12));
  }
}

TableFile read_training_table(const std::string& path, const TableOptions& options,
                              const DataRequest& request, RawData& data) {
  if (is_typed_table(path)) {
    const TypedTable table = open_typed_table(path, options.time.has_value());
    TableSchema schema{layout_of(table), {}};
    schema.columns = plan_table(schema.layout, options, request);
    apply_column_options(options, schema.columns);
    RawRows rows = read_typed_rows(table, schema.columns, options);
    describe_unused(schema.layout, schema.columns, options.time.has_value(), data);
    rows = TablePictures(schema.columns, options, request, data).load(std::move(rows));
    return {std::move(schema), std::move(rows)};
  }
  TableSniffer sniffer(path, options, request);
  TableFile file = sniff_and_read(sniffer, options, data);
  describe_unused(file.schema.layout, file.schema.columns, options.time.has_value(), data);
  describe_format(format_in(file.schema, options), data);
  file.rows = TablePictures(sniffer.roles(), options, request, data).load(std::move(file.rows));
  return file;
}

/// The file may be spelled otherwise than the first, whose format settles only what is ambiguous.
RawRows read_table_like(const std::string& path, const NewRows& wanted, const TableOptions& first,
                        const TableFormat& usual, const DataRequest& request, RawData& data) {
  if (is_typed_table(path)) {
    return read_typed_like(open_typed_table(path, first.time.has_value()), wanted, first, request,
                           data);
  }
  const TableOptions options = options_for_other_file(path, first, wanted, request);
  TableSniffer sniffer(path, options, request, &wanted, usual);
  const TablePictures pictures(sniffer.roles(), options, request, data);
  std::function<void(RawRows)> take;
  if (wanted.take) {
    take = [&](RawRows rows) { pictures.hand_over(std::move(rows), wanted.take); };
  }
  return pictures.load(sniff_and_read(sniffer, options, data, take).rows);
}

class CellVisitingSink : public RowSink {
 public:
  CellVisitingSink(Index position, const CellVisitor& visit) : position_(position), visit_(visit) {}

  void add(const TableRow& row) override { cells_.emplace_back(row.line, row.cells[position_]); }
  void finish(double /*progress*/) override {
    for (const auto& [line, cell] : cells_) {
      visit_(line, cell);
    }
  }

 private:
  Index position_;
  const CellVisitor& visit_;
  std::vector<std::pair<Index, std::string>> cells_;
};

/// A column with nothing in it says nothing of what another file may have there.
RawRows with_blanks_as_text(RawRows rows) {
  for (Column& column : rows.columns) {
    Index row = 0;
    while (row < rows.count && !column.has_steps() && std::isnan(column.cells.at(row))) {
      ++row;
    }
    column.kind =
        row == rows.count && column.role == Column::Role::input ? Column::Kind::text : column.kind;
  }
  return rows;
}

}  // namespace

TableOptions options_for_other_file(const std::string& path, TableOptions options,
                                    const NewRows& wanted, const DataRequest& request) {
  for (const auto& [file, json] : request.schemas) {
    if (request.new_rows != nullptr && file == path && stored_schema(json, path, options)) {
      return options;
    }
  }
  const auto is_given = [&wanted](const char* name) {
    return std::ranges::count(wanted.given, name) > 0;
  };
  static_cast<TableFormat&>(options) =
      TableFormat{is_given("header") ? options.header : std::nullopt,
                  is_given("separator") ? options.separator : "",
                  is_given("decimal") ? options.decimal : "",
                  is_given("dates") ? options.dates : "",
                  is_given("encoding") ? options.encoding : "",
                  is_given("sheet") ? options.sheet : "",
                  is_given("header_rows") ? options.header_rows : std::nullopt,
                  is_given("skip_rows") ? options.skip_rows : std::vector<std::string>()};
  return options;
}

void visit_cells(const std::string& path, const TableOptions& options, const DataRequest& request,
                 Index position, bool only_start, const CellVisitor& visit) {
  const NewRows* wanted = request.new_rows;
  const TableOptions own =
      wanted != nullptr ? options_for_other_file(path, options, *wanted, request) : options;
  TableSniffer sniffer(path, own, request, wanted,
                       wanted != nullptr ? TableFormat(options) : TableFormat());
  scan_rows(sniffer.layout(only_start), only_start,
            [&] { return std::make_unique<CellVisitingSink>(position, visit); });
}

RawData read_tables(const std::string& path, const std::string& test_path,
                    const TableOptions& options, const DataRequest& request) {
  RawData data;
  if (request.new_rows != nullptr) {
    NewRows wanted = *request.new_rows;
    describe_as_table(wanted.like);
    data.train = read_table_like(path, wanted, options, options, request, data);
    return data;
  }
  TableFile train = read_training_table(path, options, request, data);
  if (!test_path.empty()) {
    NewRows wanted{with_blanks_as_text(train.rows), true};
    for (const ColumnSchema& column : train.schema.columns) {
      if (column.first_year) {
        wanted.first_years.emplace_back(column.name, *column.first_year);
      }
    }
    data.test = read_table_like(test_path, wanted, options, format_in(train.schema, options),
                                request, data);
  }
  data.train = std::move(train.rows);
  return data;
}

}  // namespace netkiln
