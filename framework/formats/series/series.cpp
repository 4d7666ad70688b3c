#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "formats/column_names.hpp"
#include "formats/series/series_order.hpp"
#include "formats/typed/typed_rows.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

/// A missing number becomes the last one of its series, which looks only back.
Cells carried_forward(const Cells& cells, const RawRows& rows, Index& filled) {
  LongArray<double> values;
  for (std::size_t series = 0; series < rows.timeline.starts.size(); ++series) {
    for (Index row = rows.timeline.starts[series] + 1; row < end_of_series(rows, series); ++row) {
      if (!std::isnan(cells.at(row))) {
        continue;
      }
      for (Index all = std::ssize(values); all < rows.count; ++all) {
        values.push_back(cells.at(all));
      }
      values[row] = values[row - 1];
      ++filled;
    }
  }
  return values.empty() ? cells : Cells::of(std::move(values));
}

/// Makes the rows of a table into the steps of series.
class SeriesReader {
 public:
  SeriesReader(const std::string& path, const SeriesOptions& options, const DataRequest& request,
               const TypedTable* given = nullptr)
      : wanted_(request.new_rows), table_(path, given, options, request) {}

  RawData read() && {
    const SeriesOptions& options = table_.options;
    settle_targets();
    order_ = order_series(table_, wanted_);
    Timeline& timeline = rows_.timeline;
    timeline = {options.window, options.horizon,     options.season.value_or(0),
                order_.starts,  timeline.time_names, order_.ends};
    if (wanted_ != nullptr) {
      layout_.known = SeriesLayout::of(wanted_->like).known;
    } else {
      find_constant_columns();
      settle_known_columns();
    }
    arrange();
    if (!layout_.is_grid && table_.time && wanted_ == nullptr) {
      layout_.step = TimeStep::of(*rows_.find(Role::order), rows_);
    } else if (!layout_.is_grid && table_.time && rows_.count > std::ssize(timeline.starts)) {
      require_same_step(TimeStep::of(*rows_.find(Role::order), rows_), layout_.step, rows_.count,
                        rows_.source);
    }
    layout_.scales_windows =
        options.scale.empty() ? order_.starts.size() > 1 : options.scale == "window";
    layout_.pads = options.steps == "time" || layout_.scales_windows;
    layout_.keeps_sign = !options.allow_negative;
    layout_.origins = options.origins.value_or(0);
    timeline.layout = layout_.to_json();
    return std::move(table_.data);
  }

 private:
  using Role = Column::Role;

  void settle_targets() {
    if (rows_.find(Role::target) == nullptr) {
      const std::vector<std::string> known = table_.options.known.value_or(layout_.known);
      for (Column& column : rows_.columns) {
        if (column.role == Role::input && column.kind == Column::Kind::number &&
            ColumnNames(known).matches(column.name).empty()) {
          column.role = Role::target;
        }
      }
    }
    if (rows_.find(Role::target) == nullptr) {
      throw file_error(rows_.source, 0, "there is no column of numbers to forecast",
                       "set dataset.target");
    }
    for (const Column* target : rows_.with(Role::target)) {
      Index row = 0;
      while (row < rows_.count && std::isnan(target->cells.at(row))) {
        ++row;
      }
      if (row == rows_.count) {
        throw file_error(rows_.source, 0, "column " + in_quotes(target->name) + " has no values",
                         "a forecast needs the target's past");
      }
    }
  }

  void find_constant_columns() {
    for (const Column* column : rows_.with(Role::input)) {
      bool is_constant = order_.starts.size() > 1;
      for (std::size_t series = 0; series < order_.starts.size() && is_constant; ++series) {
        const double first = column->cells.at(order_.source_of(order_.starts[series]));
        for (Index step = order_.starts[series]; step < order_.ends[series] && is_constant;
             ++step) {
          const double value = column->cells.at(order_.source_of(step));
          is_constant = value == first || (std::isnan(value) && std::isnan(first));
        }
      }
      if (is_constant) {
        layout_.constant.push_back(column->name);
      }
    }
  }

  /// How many steps after its end most series have filled in.
  Index steps_filled_ahead(const Column& column) const {
    std::vector<Index> counts(order_.starts.size());
    for (std::size_t series = 0; series < counts.size(); ++series) {
      for (Index step = order_.ends[series]; step < order_.stop_of(series); ++step) {
        counts[series] +=
            order_.rows[step] >= 0 && !std::isnan(column.cells.at(order_.rows[step])) ? 1 : 0;
      }
    }
    std::ranges::sort(counts);
    return counts[counts.size() / 2];
  }

  /// A target that is reported a step or two late must not make its neighbours known ahead.
  void find_known_columns() {
    const Index horizon = table_.options.horizon;
    std::vector<std::string> partly;
    for (const Column* column : rows_.with(Role::input)) {
      if (const Index filled = steps_filled_ahead(*column);
          filled > 0 && column->kind != Column::Kind::date &&
          std::ranges::count(layout_.constant, column->name) == 0) {
        (5 * filled >= 4 * horizon ? layout_.known : partly).push_back(column->name);
      }
    }
    if (!layout_.known.empty()) {
      table_.data.found.push_back({"known",
                                   OptionTraits<std::vector<std::string>>::write(layout_.known),
                                   "filled in after the last target, and so taken as known ahead"});
    }
    if (!partly.empty()) {
      table_.data.notes.push_back(
          fmt::format("{} filled in after the last target, but not for the horizon of {}; list in "
                      "dataset.known what is known ahead",
                      some_of(partly) + (partly.size() > 1 ? " are" : " is"), horizon));
    }
  }

  void settle_known_columns() {
    const std::optional<std::vector<std::string>>& listed = table_.options.known;
    if (!listed) {
      find_known_columns();
      return;
    }
    std::vector<std::string> inputs;
    std::ranges::transform(rows_.with(Role::input), std::back_inserter(inputs), &Column::name);
    for (const std::string& name : *listed) {
      const Index position = ColumnNames(inputs).take(name);
      if (position < 0) {
        const bool exists = !ColumnNames(rows_.file_columns).matches(name).empty();
        throw InputError::in_option(
            "known",
            exists ? in_quotes(name) + " is the target, the time, an id or left out"
                   : fmt::format("{} has no column {}", rows_.source, in_quotes(name)),
            exists ? "list only columns that the model learns from" : suggest(name, inputs));
      }
      std::erase(layout_.constant, inputs[position]);
      layout_.known.push_back(inputs[position]);
    }
  }

  /// An absent step has the values of the row before it, unless it is to lack them.
  Cells in_order(const Cells& cells, bool lacks_absent) const {
    if (order_.is_unchanged()) {
      return cells;
    }
    return cells.visit([&]<class T>(const T* values) {
      LongArray<T> chosen(order_.rows.size());
      for (Index step = 0; step < std::ssize(chosen); ++step) {
        chosen[step] = lacks_absent && order_.rows[step] < 0
                           ? std::numeric_limits<T>::quiet_NaN()
                           : values[order_.source_of(step) * cells.stride];
      }
      return Cells::of(std::move(chosen));
    });
  }

  void add_times(Column time) {
    time.cells = in_order(time.cells, false);
    if (std::ranges::min(order_.rows) < 0) {
      LongArray<double> times(rows_.count);
      for (Index step = 0, present = 0; step < rows_.count; ++step) {
        present = order_.rows[step] >= 0 ? step : present;
        times[step] = step == present ? time.cells.at(step)
                                      : layout_.step.after(times[present], step - present);
      }
      time.cells = Cells::of(std::move(times));
    }
    rows_.columns.push_back(std::move(time));
    if (!table_.offsets.empty()) {
      rows_.columns.push_back({.name = "offset",
                               .role = Role::order,
                               .cells = in_order(Cells::of(std::move(table_.offsets)), false)});
    }
  }

  /// People mark a promotion with 1, and leave the other days empty.
  void fill_blank_flags(Column& column) const {
    LongArray<float> flags(std::ranges::max(order_.rows) + 1);
    for (const Index row : order_.rows) {
      const double value = row < 0 ? NAN : column.cells.at(row);
      if (value == 1) {
        flags[row] = 1;
      } else if (!std::isnan(value)) {
        return;
      }
    }
    if (std::ranges::count(flags, 1.0F) > 0) {
      column.cells = Cells::of(std::move(flags));
    }
  }

  void arrange() {
    rows_.count = std::ssize(order_.rows);
    const auto is_known = [this](const Column& column) {
      return column.role == Role::input && std::ranges::count(layout_.known, column.name) > 0;
    };
    std::vector<Column> pasts;
    for (Column& column : rows_.columns) {
      if (is_known(column) && column.kind == Column::Kind::number) {
        fill_blank_flags(column);
      }
      column.cells = in_order(column.cells, column.role == Role::target || is_known(column));
      if (column.role == Role::target) {
        pasts.emplace_back(column).role = Role::input;
      }
    }
    if (table_.time) {
      add_times(*table_.time);
    }
    rows_.columns.insert(rows_.columns.begin(), pasts.begin(), pasts.end());
    Index filled = 0;
    for (Column& column : rows_.columns) {
      if (column.role == Role::input && column.kind != Column::Kind::text && !is_known(column)) {
        Index own = 0;
        column.cells = carried_forward(column.cells, rows_, own);
        const bool is_past = &column - rows_.columns.data() < std::ssize(pasts);
        filled += is_past && table_.options.steps == "time" ? 0 : own;
      }
    }
    if (filled > 0) {
      table_.data.notes.push_back("in the inputs, the value before stands in for " +
                                  counted(filled, "missing value"));
    }
  }

  const NewRows* wanted_;
  SeriesTable table_;
  RawRows& rows_ = table_.data.train;
  SeriesLayout& layout_ = table_.layout;
  SeriesOrder order_;
};

}  // namespace

RawData read_given_series(const TypedTable& table, const SeriesOptions& options,
                          const DataRequest& request) {
  return SeriesReader(table.source, options, request, &table).read();
}

RawData read_series(const std::string& path, const SeriesOptions& options,
                    const DataRequest& request) {
  return SeriesReader(path, options, request).read();
}

}  // namespace netkiln
