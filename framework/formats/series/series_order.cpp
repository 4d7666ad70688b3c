#include "formats/series/series_order.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "formats/series/grid.hpp"
#include "support/messages.hpp"
#include "support/text.hpp"

namespace netkiln {
namespace {

/// Clocks go back in the small hours of a Sunday.
bool may_come_twice(double time) {
  return day_of_week(time) == 6 && time - std::floor(time) < 4.0 / 24;
}

class SeriesSorter {
 public:
  SeriesSorter(SeriesTable& table, const NewRows* wanted) : table_(table), wanted_(wanted) {
    if (wanted != nullptr) {
      const SeriesLayout trained = SeriesLayout::of(wanted->like);
      layout_.step = trained.step;
      layout_.is_grid = trained.is_grid;
      layout_.is_universal = trained.is_universal;
    }
    if (table.time) {
      times_ = table.time->cells;
    }
  }

  SeriesOrder sort() && {
    sort_rows();
    const bool is_calendar = table_.options.steps == "time";
    if (table_.time) {
      require_different_times(is_calendar);
    }
    if (table_.time && (is_calendar || wanted_ != nullptr)) {
      settle_grid(*table_.time, is_calendar);
    }
    const bool ends_with_values = is_calendar || (wanted_ != nullptr && !wanted_->with_targets);
    for (std::size_t series = 0; series < sorted_.starts.size(); ++series) {
      place_series(
          std::span(sorted_.rows)
              .subspan(sorted_.starts[series], sorted_.stop_of(series) - sorted_.starts[series]),
          is_calendar, ends_with_values);
    }
    tell_of_left_out();
    return std::move(placed_);
  }

 private:
  using Role = Column::Role;

  /// Rows that are no steps of their own.
  struct LeftOut {
    Index count = 0;
    Index first = 0;

    void add(Index row) { first = count++ == 0 ? row : first; }
  };

  bool has_value(Index row) const {
    return std::ranges::any_of(
        targets_, [row](const Column* each) { return !std::isnan(each->cells.at(row)); });
  }

  std::string time_text(Index row) const {
    const bool is_date = table_.time && table_.time->kind == Column::Kind::date;
    return TimeStep{is_date ? TimeStep::Unit::seconds : TimeStep::Unit::numbers, day_seconds}
        .time_text(times_.at(row));
  }

  void sort_by_time(std::span<Index> rows) {
    const auto time_of = [this](Index row) { return times_.at(row); };
    if (table_.time && !std::ranges::is_sorted(rows, {}, time_of)) {
      std::ranges::stable_sort(rows, {}, time_of);
      is_resorted_ = true;
    }
  }

  /// By counting, since a comparison of texts for each pair of rows takes far longer.
  void sort_by_id(const Column& id) {
    std::vector<Index> by_text(id.texts.size());
    std::iota(by_text.begin(), by_text.end(), 0);
    std::ranges::sort(by_text, {},
                      [&id](Index text) -> const std::string& { return id.texts[text]; });
    std::vector<Index> next(id.texts.size());
    for (const Index row : sorted_.rows) {
      if (std::isnan(id.cells.at(row))) {
        throw table_.refuse(row, "this row has no " + in_quotes(id.name) + " to name its series",
                            "fill it in, or remove the row");
      }
      ++next[static_cast<Index>(id.cells.at(row))];
    }
    for (Index start = 0; const Index text : by_text) {
      start += std::exchange(next[text], start);
    }
    LongArray<Index> rows(sorted_.rows.size());
    for (const Index row : sorted_.rows) {
      rows[next[static_cast<Index>(id.cells.at(row))]++] = row;
    }
    sorted_.rows = std::move(rows);
  }

  void sort_rows() {
    LongArray<Index>& rows = sorted_.rows;
    rows.resize(table_.data.train.count);
    std::iota(rows.begin(), rows.end(), 0);
    if (const std::optional<Index> most = table_.options.rows; most && *most < std::ssize(rows)) {
      table_.data.notes.push_back(
          fmt::format("only the first {} of {} are used", *most, counted(std::ssize(rows), "row")));
      sort_by_time(rows);
      rows.resize(*most);
    }
    const std::vector<const Column*> ids = table_.data.train.with(Role::id);
    std::for_each(ids.rbegin(), ids.rend(), [this](const Column* id) { sort_by_id(*id); });
    for (Index at = 0; at < std::ssize(rows); ++at) {
      if (at == 0 || std::ranges::any_of(ids, [&](const Column* id) {
            return id->cells.at(rows[at]) != id->cells.at(rows[at - 1]);
          })) {
        sorted_.starts.push_back(at);
      }
    }
    for (std::size_t series = 0; series < sorted_.starts.size(); ++series) {
      const Index start = sorted_.starts[series];
      sort_by_time(std::span(rows).subspan(start, sorted_.stop_of(series) - start));
    }
    if (is_resorted_ && sorted_.starts.size() == 1) {
      table_.data.notes.emplace_back("the rows were sorted by time");
    }
  }

  void require_different_times(bool is_calendar) const {
    const LongArray<Index>& rows = sorted_.rows;
    const bool is_local = is_calendar && table_.offsets.empty() && table_.time &&
                          table_.time->kind == Column::Kind::date;
    for (std::size_t series = 0; series < sorted_.starts.size(); ++series) {
      const Index start = sorted_.starts[series];
      const Index stop = sorted_.stop_of(series);
      const auto distance_to = [&](Index at) {
        return at > start && at < stop ? times_.at(rows[at]) - times_.at(rows[at - 1]) : 1;
      };
      for (Index at = start + 1; at < stop; ++at) {
        const auto is_hour_or_less = [&](Index other) {
          return distance_to(other) > 0 && distance_to(other) < 1.01 / 24;
        };
        if (distance_to(at) == 0 &&
            !(is_local && may_come_twice(times_.at(rows[at])) && distance_to(at - 1) > 0 &&
              (is_hour_or_less(at - 1) || is_hour_or_less(at + 1)))) {
          throw table_.refuse(
              rows[at],
              fmt::format("the time {} is also that of line {}", time_text(rows[at]),
                          table_.line_of(rows[at - 1])),
              "keep one row for each time; if the file holds several series, name the "
              "columns that tell them apart in dataset.id");
        }
      }
    }
  }

  ObservedTimes observed(const Column& time) const {
    LongArray<double> times(sorted_.rows.size());
    std::ranges::transform(sorted_.rows, times.begin(),
                           [&](Index row) { return has_value(row) ? time.cells.at(row) : NAN; });
    return {times, sorted_.starts, time.kind == Column::Kind::date};
  }

  void require_no_stray(const ObservedTimes& times) const {
    if (const std::optional<double> stray = find_stray_time(times)) {
      const Index row =
          *std::ranges::find(sorted_.rows, *stray, [this](Index each) { return times_.at(each); });
      throw table_.refuse(
          row, fmt::format("the time {} lies far from all the others", time_text(row)),
          "correct it, or remove the row; with dataset.steps=rows, each row is one step");
    }
  }

  /// Days and opening hours follow the local clock, and a meter that never rests keeps to UTC.
  void settle_grid(Column& time, bool is_calendar) {
    Column local = time;
    if (!table_.offsets.empty()) {
      LongArray<double> times(table_.offsets.size());
      for (Index row = 0; row < std::ssize(times); ++row) {
        times[row] =
            std::round((times_.at(row) * 1440 + table_.offsets[row]) * 60'000) / 86'400'000;
      }
      local.cells = Cells::of(std::move(times));
    }
    const ObservedTimes seen = observed(local);
    if (wanted_ != nullptr) {
      if (const auto own =
              layout_.is_grid && !seen.distances.empty() ? find_grid(seen) : std::nullopt) {
        require_same_step(*own, layout_.step, std::ssize(seen.different), table_.data.train.source);
      }
    } else if (const std::optional<TimeStep> step = find_grid(seen)) {
      layout_.step = *step;
      layout_.is_grid = true;
      layout_.is_universal = !table_.offsets.empty() && step->open.empty() && step->length() < 1 &&
                             observed(time).share_on(*step, 0.01) >= seen.share_on(*step, 0.01);
    } else {
      layout_.is_universal = true;
      table_.data.notes.emplace_back(
          "the times keep to no regular distance, so each row is one step");
    }
    if (is_calendar && !layout_.is_universal) {
      time = local;
      times_ = time.cells;
    }
    if (layout_.is_grid) {
      require_no_stray(layout_.is_universal && !table_.offsets.empty() ? observed(time) : seen);
    }
  }

  /// Adds the steps of one series. Rows without a value at its end say what is known ahead.
  void place_series(std::span<const Index> rows, bool starts_with_value, bool ends_with_value) {
    const auto is_step = [this](Index row) {
      return !layout_.is_grid || layout_.step.is_open(times_.at(row));
    };
    const auto is_valued = [&](Index row) { return has_value(row) && is_step(row); };
    const auto first = starts_with_value ? std::ranges::find_if(rows, is_valued) : rows.begin();
    const auto end =
        ends_with_value ? std::find_if(rows.rbegin(), rows.rend(), is_valued).base() : rows.end();
    for (const Index row : rows) {
      if (!is_step(row) && has_value(row)) {
        closed_.add(row);
      }
    }
    if (first >= end) {
      empty_.push_back(series_name(table_.data.train, rows[0]));
      return;
    }
    LongArray<Index>& steps = placed_.rows;
    placed_.starts.push_back(std::ssize(steps));
    placed_.ends.push_back(0);
    for (auto row = first; row != rows.end(); ++row) {
      if (!is_step(*row)) {
        continue;
      }
      const double distance =
          row == first || !layout_.is_grid
              ? 1
              : std::round(layout_.step.steps_between(times_.at(steps.back()), times_.at(*row)));
      if (distance < 1) {
        (may_come_twice(times_.at(*row)) ? repeated_ : between_).add(*row);
        continue;
      }
      if (row >= end && static_cast<double>(std::ssize(steps) - placed_.ends.back()) + distance >
                            static_cast<double>(table_.options.horizon)) {
        break;
      }
      require_few_steps(*row, distance);
      steps.insert(steps.end(), static_cast<std::size_t>(distance) - 1,
                   steps.empty() ? 0 : ~steps.back());
      steps.push_back(*row);
      placed_.ends.back() = row < end ? std::ssize(steps) : placed_.ends.back();
    }
    blank_ends_ += rows.end() - end;
  }

  void require_few_steps(Index row, double distance) const {
    constexpr Index most_steps_a_row = 20;
    const Index most = most_steps_a_row * std::ssize(sorted_.rows) + 100'000;
    if (static_cast<double>(placed_.rows.size()) + distance > static_cast<double>(most)) {
      throw table_.refuse(
          row,
          fmt::format("the time {} lies {:.0f} steps after the one before it, and the {} would "
                      "make over {} steps",
                      time_text(row), distance, counted(std::ssize(sorted_.rows), "row"),
                      with_commas(most)),
          "correct the times, or add up the rows of each day or week; with dataset.steps=rows, "
          "each "
          "row is one step");
    }
  }

  void tell_of_left_out() const {
    std::vector<std::string>& notes = table_.data.notes;
    if (placed_.starts.empty()) {
      throw file_error(table_.data.train.source, 0,
                       "no row with a value falls on the steps of " + layout_.step.text(),
                       "give rows with times like those of the training file");
    }
    for (const auto& [rows, cause] :
         {std::pair{closed_, "on days or at hours that the series seldom have"},
          {repeated_, "of an hour that came twice as the clocks went back"},
          {between_, "between two steps"}}) {
      if (rows.count > 0) {
        notes.push_back(fmt::format("left out {} {}, first at {}", counted(rows.count, "row"),
                                    cause, time_text(rows.first)));
      }
    }
    if (!empty_.empty()) {
      notes.push_back(fmt::format("left out {} without any value: {}",
                                  counted(std::ssize(empty_), "series", "series"),
                                  some_of(empty_)));
    }
    if (blank_ends_ > 0 && wanted_ != nullptr && !wanted_->with_targets) {
      notes.push_back("the forecast starts before the last " + counted(blank_ends_, "row") +
                      ", which have no target");
    }
  }

  SeriesTable& table_;
  const NewRows* wanted_;
  SeriesLayout& layout_ = table_.layout;
  const std::vector<const Column*> targets_ = table_.data.train.with(Role::target);
  Cells times_;
  /// The table's rows in order, and then with the absent steps.
  SeriesOrder sorted_;
  SeriesOrder placed_;
  bool is_resorted_ = false;
  LeftOut closed_;
  LeftOut repeated_;
  LeftOut between_;
  Index blank_ends_ = 0;
  std::vector<std::string> empty_;
};

}  // namespace

void require_same_step(const TimeStep& own, const TimeStep& trained, Index times,
                       const std::string& source) {
  const double ratio = own.length() / trained.length();
  const bool is_other_kind =
      (own.unit == TimeStep::Unit::numbers) != (trained.unit == TimeStep::Unit::numbers);
  // A few rows with a gap show no step.
  if (is_other_kind || ratio < 0.6 || (ratio > 1.7 && times > 4)) {
    throw file_error(source, 0,
                     fmt::format("its rows are {} apart, but the model's steps are {} apart",
                                 own.text(), trained.text()),
                     "give rows with times like those of the training file");
  }
}

bool SeriesOrder::is_unchanged() const {
  for (Index step = 0; step < std::ssize(rows); ++step) {
    if (rows[step] != step) {
      return false;
    }
  }
  return true;
}

SeriesOrder order_series(SeriesTable& table, const NewRows* wanted) {
  return SeriesSorter(table, wanted).sort();
}

}  // namespace netkiln
