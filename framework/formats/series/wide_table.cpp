#include "formats/series/wide_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "formats/column_names.hpp"
#include "formats/numbers.hpp"
#include "formats/series/series_ids.hpp"
#include "formats/series/times.hpp"
#include "formats/sniff/kinds.hpp"
#include "formats/sniff/layout.hpp"
#include "formats/table/dates.hpp"
#include "formats/table/quantity_reader.hpp"
#include "formats/table/rows.hpp"
#include "formats/typed/typed_file.hpp"
#include "formats/typed/typed_rows.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

/// The columns of a wide table that are steps.
struct StepColumns {
  std::vector<Index> positions;
  /// Empty unless their names are times.
  std::vector<std::string> times = {};
};

/// R puts an X before a name that starts with a digit, and dots in the place of dashes.
std::string time_in_name(std::string name) {
  if (name.size() > 4 && name[0] == 'X' && name.find_first_not_of("0123456789.", 1) == name.npos) {
    name.erase(0, 1);
    std::ranges::replace(name, '.', '-');
  }
  const double number = plain_number(name).value_or(0);
  const bool is_year_or_packed =
      number == std::floor(number) &&
      ((name.size() == 4 && number >= 1700 && number <= 2200) ||
       ((name.size() == 6 || name.size() == 8) &&
        (name.starts_with("19") || name.starts_with("20")) && number > 0));
  return is_year_or_packed || written_date(name, {true}) || written_date(name, {false}) ? name : "";
}

/// The number at the end of a name such as V12, d_12 or 12, and what stands before it.
std::pair<std::string_view, double> counted_name(std::string_view name) {
  const std::size_t digits = name.find_last_not_of("0123456789") + 1;
  return {name.substr(0, digits), plain_number(name.substr(digits)).value_or(NAN)};
}

StepColumns find_step_columns(const std::vector<std::string>& names, bool is_stated) {
  StepColumns dated;
  StepColumns longest;
  StepColumns run;
  for (Index i = 0; i < std::ssize(names); ++i) {
    if (std::string time = time_in_name(names[i]); !time.empty()) {
      dated.positions.push_back(i);
      dated.times.push_back(std::move(time));
    }
    const auto [stem, number] = counted_name(names[i]);
    if (i == 0 || counted_name(names[i - 1]) != std::pair(stem, number - 1)) {
      run = {};
    }
    run.positions.push_back(i);
    const bool goes_on =
        i + 1 < std::ssize(names) && counted_name(names[i + 1]) == std::pair(stem, number + 1);
    if (!goes_on && run.positions.size() > longest.positions.size()) {
      longest = run;
    }
  }
  if (dated.positions.size() >= 3 && dated.positions.size() >= longest.positions.size()) {
    return dated;
  }
  if (is_stated && longest.positions.size() < 3) {
    longest.positions.resize(names.size());
    std::iota(longest.positions.begin(), longest.positions.end(), 0);
  }
  return longest.positions.size() >= (is_stated ? 1 : 8) ? longest : StepColumns();
}

/// The times in the columns' names, as a column with a row for each.
Column times_of_steps(const std::vector<std::string>& texts, const TableOptions& options,
                      const std::string& path) {
  ColumnSchema schema{.name = "the header", .role = Column::Role::order, .is_quantity = true};
  sniff_kind(texts, options, path, schema);
  const MissingMarks none({});
  std::vector<double> values;
  values.reserve(texts.size());
  for (const std::string& text : texts) {
    values.push_back(QuantityReader(path, none).read(text, schema, 0));
  }
  const RawRows header{std::ssize(texts),
                       {{.kind = schema.kind.value_or(Column::Kind::number),
                         .role = Column::Role::order,
                         .cells = Cells::of(std::move(values))}}};
  return joined_time(header, true, [&path](Index /*row*/, std::string message, std::string hint) {
    return file_error(path, 0, std::move(message), std::move(hint));
  });
}

class WideReader {
 public:
  WideReader(const std::string& path, const TypedTable* given, const SeriesOptions& options,
             const DataRequest& request)
      : path_(path), given_(given), stated_(options), wanted_(request.new_rows), request_(request) {
    request_.new_rows = nullptr;
    options_ = options;
    if (wanted_ != nullptr) {
      options_ = options_for_other_file(path, options, *wanted_, request);
      options_.dates =
          options_.dates.empty() && options.form == "wide" ? options.dates : options_.dates;
      options_.features = options_.ignore = options_.categorical = options_.numeric = {};
      options_.series_ids = {};
      options_.columns = {};
    }
    options_.time = std::vector<std::string>();
    options_.target = {};
  }

  std::optional<WideTable> read() && {
    if (!find_steps() || !read_cells()) {
      return std::nullopt;
    }
    if (wanted_ == nullptr) {
      wide_.data.found.push_back({"form", Value::of_text("wide"), "each row is a series"});
      wide_.data.notes.push_back(
          fmt::format("each row is taken for a series, and the {} from {} to {} for its steps{}",
                      counted(std::ssize(steps_.positions), "column"),
                      in_quotes(layout_.names[steps_.positions[0]]),
                      in_quotes(layout_.names[steps_.positions.back()]),
                      is_stated() ? "" : "; dataset.form=long takes each row for a step"));
    }
    const RawRows table = wide_.data.train;
    wide_.data.train.columns.clear();
    add_values(table);
    add_labels(table);
    return std::move(wide_);
  }

 private:
  using Role = Column::Role;

  bool is_dated() const { return !steps_.times.empty(); }
  /// New rows may come in either form.
  bool is_stated() const {
    return stated_.form == "wide" &&
           (wanted_ == nullptr || std::ranges::count(wanted_->given, "form") > 0);
  }
  bool lies_before_steps(const Column& column) const {
    return std::ranges::find(layout_.names, column.name) - layout_.names.begin() <
           steps_.positions[0];
  }

  bool find_steps() {
    if (!is_stated() && (wanted_ != nullptr ? wanted_->like.with(Role::target).size() != 1
                                            : stated_.form == "long" || !stated_.time->empty())) {
      return false;
    }
    if (given_ != nullptr || is_typed_table(path_)) {
      typed_ = given_ != nullptr ? *given_ : open_typed_table(path_, true);
    }
    try {
      layout_ = typed_ ? layout_of(*typed_)
                       : sniff_layout(path_, options_, {}, options_.series_ids, true);
    } catch (const InputError&) {
      if (is_stated()) {
        throw;
      }
      return false;  // A long table's known names may settle it, or else it is refused then.
    }
    steps_ = find_step_columns(layout_.names, is_stated());
    if (steps_.positions.empty() || (!is_dated() && wanted_ != nullptr && stated_.form != "wide")) {
      return false;
    }
    ColumnNames lookup(layout_.names);
    for (std::size_t i = 0; wanted_ != nullptr && i < wanted_->like.columns.size(); ++i) {
      if (const Column& column = wanted_->like.columns[i];
          column.kind == Column::Kind::text && !lookup.matches(column.name).empty()) {
        (column.role == Role::id ? options_.series_ids : options_.categorical)
            .push_back(column.name);
      }
    }
    if (!is_dated() && !leave_out_labels()) {
      return false;
    }
    for (const Index position : steps_.positions) {
      // A number is first taken for a name.
      const std::string number = std::to_string(position + 1);
      options_.target.push_back(lookup.matches(number).empty() ? number : layout_.names[position]);
    }
    return true;
  }

  /// Numbered columns may start with those that name the series. Returns false if a column tells
  /// the time, or none is left.
  bool leave_out_labels() {
    TablePlan plan = plan_table(layout_, options_, {});
    if (!typed_) {
      sniff_kinds(layout_, true, options_, {}, plan);
    }
    Index first = steps_.positions[0];
    for (const ColumnSchema& column : plan) {
      const Column::Kind kind = typed_ ? typed_->columns[column.position].kind()
                                       : column.kind.value_or(Column::Kind::number);
      const bool is_time = kind == Column::Kind::date || kind == Column::Kind::time ||
                           (is_named_like_time(column.name) && column.role != Role::id);
      if (is_time && !is_stated()) {
        return false;
      }
      if (column.role == Role::id || (kind != Column::Kind::number && column.position == first)) {
        first = std::max(first, column.position + 1);
      }
    }
    std::erase_if(steps_.positions, [first](Index position) { return position < first; });
    return !steps_.positions.empty();
  }

  void read_table() {
    if (given_ != nullptr) {
      wide_.data.train = read_typed_table(*given_, options_, request_);
    } else {
      wide_.data = read_tables(path_, "", options_, request_);
    }
  }

  /// Returns false if numbered columns are more likely series than steps.
  bool read_cells() {
    read_table();
    const RawRows& table = wide_.data.train;
    if (table.find(Role::id) == nullptr) {
      RawRows labels = table;
      std::erase_if(labels.columns, [this](const Column& column) {
        return column.role != Role::input || !lies_before_steps(column);
      });
      wide_.found_ids = table.count > 1 || labels.columns.empty()
                            ? find_series_ids(labels, nullptr)
                            : std::vector{labels.columns[0].name};
      if (!wide_.found_ids.empty()) {
        options_.series_ids = wide_.found_ids;
        read_table();
      }
    }
    const std::vector<const Column*> ids = table.with(Role::id);
    const bool repeats = !ids.empty() && count_different(ids, table.count) < table.count;
    if (is_dated()) {
      return true;
    }
    if (stated_.form == "wide" && repeats) {
      throw file_error(path_, 0, "several rows have the same " + in_quotes(ids[0]->name),
                       "list in dataset.id all the columns that tell the series apart");
    }
    const bool is_flat = table.count < std::ssize(steps_.positions);
    const bool has_names = !ids.empty() && std::ranges::any_of(ids[0]->texts, [](const auto& text) {
      return !plain_number(text).has_value();
    });
    return stated_.form == "wide" ||
           (!repeats && (stated_.target.empty() ? is_flat || has_names : is_flat && has_names));
  }

  void add_values(const RawRows& table) {
    const std::vector<const Column*> cells = table.with(Role::target);
    const Column* old_time = wanted_ != nullptr ? wanted_->like.find(Role::order) : nullptr;
    if (old_time != nullptr && !is_dated()) {
      throw file_error(path_, 0,
                       "its columns are not named by times, as the steps of training were",
                       "give each step's time in the header");
    }
    Column time = is_dated() ? times_of_steps(steps_.times, options_, path_) : Column();
    const bool has_zones = is_dated() && written_offset(steps_.times[0]).has_value();
    LongArray<double> values;
    LongArray<double> times;
    values.reserve(table.count * cells.size());
    times.reserve(is_dated() ? values.capacity() : 0);
    for (Index row = 0; row < table.count; ++row) {
      wide_.starts.push_back(std::ssize(values));
      Index count = std::ssize(cells);
      while (count > 1 && !is_dated() && std::isnan(cells[count - 1]->cells.at(row))) {
        --count;
      }
      for (Index step = 0; step < count; ++step) {
        values.push_back(cells[step]->cells.at(row));
        if (is_dated()) {
          times.push_back(time.cells.at(step));
        }
        if (has_zones) {
          wide_.offsets.push_back(
              static_cast<float>(written_offset(steps_.times[step]).value_or(0)));
        }
      }
    }
    RawRows& rows = wide_.data.train;
    rows.count = std::ssize(values);
    rows.columns.push_back(
        {.name = wanted_ != nullptr ? wanted_->like.find(Role::target)->name : "value",
         .role = Role::target,
         .unit = cells[0]->unit,
         .cells = Cells::of(std::move(values))});
    if (is_dated()) {
      time.name = old_time != nullptr ? old_time->name : "time";
      time.cells = Cells::of(std::move(times));
      rows.timeline.time_names = {time.name};
      wide_.time = std::move(time);
    }
  }

  /// Each row's value for all the rows that it has become.
  Cells repeated(const Cells& cells) const {
    const std::vector<Index>& starts = wide_.starts;
    LongArray<double> all(wide_.data.train.count);
    for (std::size_t row = 0; row < starts.size(); ++row) {
      std::fill(all.begin() + starts[row],
                row + 1 < starts.size() ? all.begin() + starts[row + 1] : all.end(),
                cells.at(static_cast<Index>(row)));
    }
    return Cells::of(std::move(all));
  }

  void add_labels(const RawRows& table) {
    std::vector<Column>& columns = wide_.data.train.columns;
    std::vector<std::string> sums;
    for (const Column& column : table.columns) {
      if (column.role == Role::input && column.kind == Column::Kind::number &&
          !lies_before_steps(column)) {
        sums.push_back(column.name);
      } else if (column.role != Role::target) {
        columns.emplace_back(column).cells = repeated(column.cells);
      }
    }
    if (!sums.empty()) {
      wide_.data.notes.push_back(
          "left out the numbers among or after the steps, which may sum them up: " + some_of(sums));
    }
    if (table.find(Role::id) == nullptr) {
      Column numbers{.name = "row", .kind = Column::Kind::text, .role = Role::id};
      std::vector<double> rows(table.count);
      std::iota(rows.begin(), rows.end(), 0);
      for (Index row = 1; row <= table.count; ++row) {
        numbers.texts.push_back(std::to_string(row));
      }
      numbers.cells = repeated(Cells::of(std::move(rows)));
      columns.push_back(std::move(numbers));
    }
  }

  const std::string& path_;
  const TypedTable* given_;
  const SeriesOptions& stated_;
  const NewRows* wanted_;
  DataRequest request_;
  WideTable wide_;
  TableOptions& options_ = wide_.options;
  std::optional<TypedTable> typed_;
  TableLayout layout_;
  StepColumns steps_;
};

}  // namespace

std::optional<WideTable> read_wide_table(const std::string& path, const TypedTable* given,
                                         const SeriesOptions& options, const DataRequest& request) {
  return WideReader(path, given, options, request).read();
}

}  // namespace netkiln
