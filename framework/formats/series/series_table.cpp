#include "formats/series/series_table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "formats/column_names.hpp"
#include "formats/series/series_ids.hpp"
#include "formats/series/times.hpp"
#include "formats/series/wide_table.hpp"
#include "formats/table/dates.hpp"
#include "formats/table/rows.hpp"
#include "formats/typed/typed_file.hpp"
#include "formats/typed/typed_rows.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

std::vector<std::string> names_with_role(const RawRows& rows, Column::Role role) {
  std::vector<std::string> names;
  std::ranges::transform(rows.with(role), std::back_inserter(names), &Column::name);
  return names;
}

}  // namespace

SeriesTable::SeriesTable(const std::string& path, const TypedTable* given,
                         SeriesOptions series_options, const DataRequest& request)
    : options(std::move(series_options)), path_(path), given_(given) {
  request_.schemas = request.schemas;
  options.time = options.time.value_or(std::vector<std::string>());
  options.series_ids.push_back(std::exchange(options.id, {}));
  std::erase(options.series_ids, "");
  if (request.new_rows != nullptr) {
    ask_for_new_rows(*request.new_rows);
  }
  if (std::optional<WideTable> wide = read_wide_table(path, given, options, request_)) {
    layout.is_wide = true;
    data = std::move(wide->data);
    time = std::move(wide->time);
    offsets = std::move(wide->offsets);
    melted_starts_ = std::move(wide->starts);
    static_cast<TableOptions&>(options) = wide->options;
    if (!wide->found_ids.empty()) {
      record("id", wide->found_ids);
    }
  } else {
    read_long();
  }
  layout.ids = names_with_role(data.train, Column::Role::id);
}

/// The targets are read once, though they are inputs too.
void SeriesTable::ask_for_new_rows(const NewRows& wanted) {
  wanted_ = {wanted.like, true, wanted.first_years, wanted.given};
  std::erase_if(wanted_.like.columns, [&wanted](const Column& column) {
    return column.role == Column::Role::input &&
           std::ranges::count(wanted.like.with(Column::Role::target), column.name, &Column::name) >
               0;
  });
  request_.new_rows = &wanted_;
  if (std::ranges::count(wanted.given, "rows") == 0) {
    options.rows.reset();
  }
}

Index SeriesTable::line_of(Index row) const {
  DataRequest request = request_;
  if (layout.is_wide) {
    row = std::ranges::upper_bound(melted_starts_, row) - melted_starts_.begin() - 1;
    request.new_rows = nullptr;
  }
  Index line = row + 1;
  if (given_ == nullptr && !is_typed_table(path_)) {
    visit_cells(path_, options, request, 0, false,
                [&](Index own, std::string_view /*cell*/) { line = row-- == 0 ? own : line; });
  }
  return line;
}

InputError SeriesTable::refuse(Index row, std::string message, std::string hint) const {
  return file_error(path_, line_of(row), std::move(message), std::move(hint));
}

void SeriesTable::record(const std::string& option, const std::vector<std::string>& names,
                         const std::string& comment) {
  const Value listed = OptionTraits<std::vector<std::string>>::write(names);
  data.found.push_back({option, names.size() == 1 ? listed.items[0] : listed, comment});
}

void SeriesTable::read_rows() {
  data = given_ != nullptr ? read_given_table(*given_, options, request_)
                           : read_tables(path_, "", options, request_);
}

// What is found is then read again as if it had been stated: an input keeps too few digits for a
// time, and an id is to be spelled as `predict` will spell it.
void SeriesTable::read_long() {
  using Role = Column::Role;
  const bool is_calendar = options.steps == "time";
  const RowError refusal = std::bind_front(&SeriesTable::refuse, this);
  read_rows();
  RawRows& rows = data.train;
  std::vector<std::string> ids;
  if (request_.new_rows == nullptr) {
    const bool finds_time = rows.find(Role::order) == nullptr;
    if (finds_time) {
      find_time_columns(rows, is_calendar);
    }
    const std::vector<const Column*> times = rows.with(Role::order);
    if (!times.empty() && rows.find(Role::id) == nullptr) {
      const Column joined = joined_time(rows, is_calendar, refusal);
      ids = find_series_ids(rows, &joined);
    }
    const bool is_narrow = finds_time && std::ranges::any_of(times, [](const Column* column) {
                             return column->cells.type != Cells::Type::f64;
                           });
    if (is_narrow || !ids.empty()) {
      options.time = finds_time ? names_with_role(rows, Role::order) : options.time;
      options.series_ids = ids.empty() ? options.series_ids : ids;
      data = {};
      read_rows();
    }
  }
  const std::vector<std::string> names = names_with_role(rows, Role::order);
  rows.timeline.time_names = names;
  if (names.empty()) {
    data.notes.push_back(explain_lack_of_time(rows, is_calendar && request_.new_rows == nullptr));
    return;
  }
  record("time", names);
  if (!ids.empty()) {
    const char* each = ids.size() == 1 ? "value" : "combination";
    record("id", ids,
           ids.size() == 1 ? "each of its values is a series"
                           : "each combination of their values is a series");
    data.notes.push_back(fmt::format("each {} of {} is taken for a series", each, some_of(ids)));
  }
  time = joined_time(rows, is_calendar, refusal);
  if (const Column& first = *rows.find(Role::order); is_calendar && names.size() == 1) {
    layout.is_serial = time->kind == Column::Kind::date && has_serial_dates(first, rows.count);
    if (first.kind == Column::Kind::date) {
      read_zones(first);
    }
  }
  std::erase_if(rows.columns, [](const Column& column) { return column.role == Role::order; });
}

/// A table's reader keeps only the instant, so the cells are looked at once more.
void SeriesTable::read_zones(const Column& column) {
  const RawRows& rows = data.train;
  const Index position = ColumnNames(rows.file_columns).take(column.name);
  bool has_zones = false;
  std::vector<std::string> first_cells;
  const auto add = [&](Index /*line*/, std::string_view cell) {
    if (first_cells.size() < 40) {
      first_cells.emplace_back(cell);
      layout.has_t = layout.has_t || (cell.size() > 11 && cell[10] == 'T');
      layout.has_z = layout.has_z || cell.ends_with('Z');
    }
    const std::optional<int> offset = written_offset(cell);
    has_zones = has_zones || offset.has_value();
    offsets.push_back(static_cast<float>(offset.value_or(0)));
  };
  if (given_ != nullptr || is_typed_table(path_)) {
    const TypedTable table = given_ != nullptr ? *given_ : open_typed_table(path_, true);
    const TypedColumn& typed = table.columns.at(position);
    for (Index row = 0; row < table.rows && typed.is_text(); ++row) {
      add(row, typed.text(row));
    }
    if (typed.offsets != nullptr) {
      has_zones = true;
      offsets.assign(typed.offsets, typed.offsets + table.rows);
    }
  } else {
    visit_cells(path_, options, request_, position, true, add);
    if (has_zones && std::ssize(offsets) < rows.count) {
      offsets.clear();
      visit_cells(path_, options, request_, position, false, add);
    }
  }
  if (!has_zones || std::ssize(offsets) != rows.count) {
    offsets = {};
  }
  if (are_days_without_year(first_cells)) {
    throw refuse(0,
                 fmt::format("{} in column {} may be a month and a year, or a day without a year",
                             in_quotes(first_cells[0]), in_quotes(column.name)),
                 "write the years with four digits");
  }
}

}  // namespace netkiln
