#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <netkiln/formats.hpp>
#include <numeric>

#include "formats/series/calendar.hpp"
#include "formats/series/times.hpp"
#include "formats/table/rows.hpp"
#include "formats/typed/typed_file.hpp"
#include "formats/typed/typed_rows.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

/// The chosen rows, in that order.
Cells cells_of_rows(const Cells& cells, const LongArray<Index>& rows) {
  return cells.visit([&]<class T>(const T* values) {
    LongArray<T> chosen(rows.size());
    std::ranges::transform(rows, chosen.begin(),
                           [&](Index row) { return values[row * cells.stride]; });
    return Cells::of(std::move(chosen));
  });
}

/// A missing number becomes the last one of its series, which looks only back.
Cells carried_forward(const Cells& cells, const RawRows& rows, Index& filled) {
  LongArray<double> values(rows.count);
  const Index before = filled;
  for (Index row = 0; row < rows.count; ++row) {
    values[row] = cells.at(row);
    if (std::isnan(values[row]) && !std::ranges::binary_search(rows.timeline.starts, row)) {
      values[row] = values[row - 1];
      ++filled;
    }
  }
  return filled > before ? Cells::of(std::move(values)) : cells;
}

class SeriesReader {
 public:
  SeriesReader(const std::string& path, SeriesOptions options, const DataRequest& request,
               const TypedTable* given = nullptr)
      : path_(path),
        given_(given),
        options_(std::move(options)),
        request_{{{"", TargetKind::numbers}}} {
    request_.schemas = request.schemas;
    options_.time = options_.time.value_or(std::vector<std::string>());
    if (request.new_rows != nullptr) {
      ask_for_new_rows(*request.new_rows);
    }
  }

  RawData read() && {
    data_ = given_ != nullptr ? read_given_table(*given_, options_, request_)
                              : read_tables(path_, "", options_, request_);
    rows_.timeline = {options_.window, options_.horizon, options_.season.value_or(0)};
    settle_time();
    settle_targets();
    order_.resize(rows_.count);
    std::iota(order_.begin(), order_.end(), 0);
    sort_rows();
    if (time_) {
      require_different_times();
    }
    if (is_forecast_) {
      drop_blank_ends();
    }
    arrange();
    return std::move(data_);
  }

 private:
  using Role = Column::Role;

  /// The targets are read once, though they are inputs too.
  void ask_for_new_rows(const NewRows& wanted) {
    is_forecast_ = !wanted.with_targets;
    wanted_ = {wanted.like, true, wanted.first_years, wanted.given};
    std::erase_if(wanted_.like.columns, [&wanted](const Column& column) {
      return column.role == Role::input &&
             std::ranges::count(wanted.like.with(Role::target), column.name, &Column::name) > 0;
    });
    request_.new_rows = &wanted_;
    if (std::ranges::count(wanted.given, "rows") == 0) {
      options_.rows.reset();
    }
  }

  Index line_of(Index row) const {
    return given_ != nullptr || is_typed_table(path_)
               ? row + 1
               : lines_of_rows(path_, options_, request_).at(row);
  }

  InputError refuse(Index row, std::string message, std::string hint) const {
    return file_error(path_, line_of(row), std::move(message), std::move(hint));
  }

  /// An input keeps seven digits, which are too few for a time, so such a one is read again.
  void find_time() {
    find_time_columns(rows_);
    const std::vector<const Column*> times = rows_.with(Role::order);
    if (std::ranges::any_of(
            times, [](const Column* time) { return time->cells.type != Cells::Type::f64; })) {
      for (const Column* time : times) {
        options_.time->push_back(time->name);
      }
      const Timeline timeline = rows_.timeline;
      data_ = read_tables(path_, "", options_, request_);
      rows_.timeline = timeline;
    }
  }

  void settle_time() {
    if (request_.new_rows == nullptr && rows_.find(Role::order) == nullptr) {
      find_time();
    }
    std::vector<std::string>& names = rows_.timeline.time_names;
    for (const Column* column : rows_.with(Role::order)) {
      names.push_back(column->name);
    }
    if (names.empty()) {
      data_.notes.emplace_back(
          "no column tells the time, so the rows are taken in the file's order");
      return;
    }
    const Value listed = OptionTraits<std::vector<std::string>>::write(names);
    data_.found.push_back({"time", names.size() == 1 ? listed.items[0] : listed});
    time_ = joined_time(rows_, std::bind_front(&SeriesReader::refuse, this));
    std::erase_if(rows_.columns, [](const Column& column) { return column.role == Role::order; });
    if (request_.new_rows == nullptr && rows_.find(Role::id) == nullptr) {
      find_id(*time_);
    }
  }

  /// Where nearly every time has several rows: a column whose few values tell those apart.
  void find_id(const Column& time) {
    const auto different = [this](const auto& key) {
      LongArray<decltype(key(0))> keys(rows_.count);
      std::ranges::generate(keys, [&key, row = Index{0}]() mutable { return key(row++); });
      std::ranges::sort(keys);
      return std::unique(keys.begin(), keys.end()) - keys.begin();
    };
    const Index times = different([&](Index row) { return time.cells.at(row); });
    for (Column& column : rows_.columns) {
      const auto value = [&column](Index row) {
        return std::isnan(column.cells.at(row)) ? -1 : column.cells.at(row);
      };
      if (3 * times <= 2 * rows_.count && column.role == Role::input &&
          different(value) * std::max<Index>(times, 4) <= 2 * rows_.count &&
          different([&](Index row) { return std::pair(value(row), time.cells.at(row)); }) ==
              rows_.count) {
        // As an option it is read as text, which is how `predict` will spell it.
        options_.id = column.name;
        data_.found.push_back(
            {"id", Value::of_text(column.name), "each of its values is a series"});
        data_.notes.push_back("each value of " + in_quotes(column.name) + " is taken for a series");
        column = *read_tables(path_, "", options_, request_).train.find(Role::id);
        return;
      }
    }
  }

  void settle_targets() {
    if (rows_.find(Role::target) == nullptr) {
      for (Column& column : rows_.columns) {
        if (column.role == Role::input && column.kind == Column::Kind::number) {
          column.role = Role::target;
        }
      }
    }
    if (rows_.find(Role::target) == nullptr) {
      throw file_error(path_, 0, "there is no column of numbers to forecast", "set dataset.target");
    }
    for (const Column* target : rows_.with(Role::target)) {
      Index row = 0;
      while (row < rows_.count && std::isnan(target->cells.at(row))) {
        ++row;
      }
      if (row == rows_.count) {
        throw file_error(path_, 0, "column " + in_quotes(target->name) + " has no values",
                         "a forecast needs the target's past");
      }
    }
  }

  /// By the id's text and then by time, so that the file's own order decides nothing.
  void sort_rows() {
    if (time_) {
      std::ranges::stable_sort(order_, {},
                               [&time = *time_](Index row) { return time.cells.at(row); });
    }
    if (options_.rows && *options_.rows < rows_.count) {
      data_.notes.push_back(fmt::format("only the first {} of {} are used", *options_.rows,
                                        counted(rows_.count, "row")));
      order_.resize(*options_.rows);
    }
    id_ = rows_.find(Role::id);
    if (id_ == nullptr) {
      return;
    }
    for (const Index row : order_) {
      if (std::isnan(id_->cells.at(row))) {
        throw refuse(row, "this row has no " + in_quotes(id_->name) + " to name its series",
                     "fill it in, or remove the row");
      }
    }
    std::ranges::stable_sort(order_, {}, [this](Index row) -> const std::string& {
      return id_->texts[static_cast<Index>(id_->cells.at(row))];
    });
  }

  bool starts_series(Index at) const {
    return at == 0 ||
           (id_ != nullptr && id_->cells.at(order_[at]) != id_->cells.at(order_[at - 1]));
  }

  void require_different_times() const {
    const Column& time = time_.value();
    for (Index at = 1; at < std::ssize(order_); ++at) {
      const double when = time.cells.at(order_[at]);
      if (!starts_series(at) && when == time.cells.at(order_[at - 1])) {
        const TimeStep spelling{
            time.kind == Column::Kind::date ? TimeStep::Unit::seconds : TimeStep::Unit::numbers,
            86'400};
        throw refuse(order_[at],
                     fmt::format("the time {} is also that of line {}", spelling.time_text(when),
                                 line_of(order_[at - 1])),
                     "keep one row for each time; if the file holds several series, name the "
                     "column that tells them apart in dataset.id");
      }
    }
  }

  /// People list the dates that they want, with the targets left empty.
  void drop_blank_ends() {
    const std::vector<const Column*> targets = rows_.with(Role::target);
    LongArray<Index> kept;
    bool is_at_end = true;
    for (Index at = std::ssize(order_) - 1; at >= 0; --at) {
      is_at_end = is_at_end && std::ranges::all_of(targets, [&](const Column* column) {
                    return std::isnan(column->cells.at(order_[at]));
                  });
      kept.insert(kept.end(), is_at_end ? 0 : 1, order_[at]);
      is_at_end = is_at_end || starts_series(at);
    }
    if (kept.size() < order_.size()) {
      data_.notes.push_back("the forecast starts before the last " +
                            counted(std::ssize(order_) - std::ssize(kept), "row") +
                            ", which have no target");
    }
    order_.assign(kept.rbegin(), kept.rend());
  }

  void arrange() {
    rows_.count = std::ssize(order_);
    for (Index at = 1; at < rows_.count; ++at) {
      rows_.timeline.starts.insert(rows_.timeline.starts.end(), starts_series(at) ? 1 : 0, at);
    }
    if (time_) {
      rows_.columns.push_back(*time_);
    }
    const bool is_in_order =
        std::ranges::is_sorted(order_) && (order_.empty() || order_.back() + 1 == rows_.count);
    if (!std::ranges::is_sorted(order_) && rows_.timeline.starts.size() == 1) {
      data_.notes.emplace_back("the rows were sorted by time");
    }
    std::vector<Column> pasts;
    for (Column& column : rows_.columns) {
      column.cells = is_in_order ? column.cells : cells_of_rows(column.cells, order_);
      if (column.role == Role::target) {
        pasts.emplace_back(column).role = Role::input;
      }
    }
    rows_.columns.insert(rows_.columns.begin(), pasts.begin(), pasts.end());
    Index filled = 0;
    for (Column& column : rows_.columns) {
      if (column.role == Role::input && column.kind != Column::Kind::text) {
        column.cells = carried_forward(column.cells, rows_, filled);
      }
    }
    if (filled > 0) {
      data_.notes.push_back("in the inputs, the value before stands in for " +
                            counted(filled, "missing value"));
    }
  }

  const std::string& path_;
  /// New rows in memory, in place of a file.
  const TypedTable* given_;
  SeriesOptions options_;
  DataRequest request_;
  NewRows wanted_;
  bool is_forecast_ = false;
  RawData data_;
  RawRows& rows_ = data_.train;
  std::optional<Column> time_;
  const Column* id_ = nullptr;
  /// The rows of the file that are kept, in their new order.
  LongArray<Index> order_;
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
