#include "data/windows/series_windows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "data/series/forecast_encoding.hpp"
#include "data/targets.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

/// The same rows with the inputs that are the targets' past, and so have no gaps, as the targets.
RawRows with_pasts_as_targets(const RawRows& rows) {
  RawRows pasts{rows.count, {}, rows.source};
  for (const Column* column : rows.with(Column::Role::input)) {
    if (std::ranges::count(rows.with(Column::Role::target), column->name, &Column::name) > 0) {
      pasts.columns.emplace_back(*column).role = Column::Role::target;
    }
  }
  return pasts;
}

class SeriesWindows : public Split {
 public:
  SeriesWindows(const RowSet& set, const std::vector<Stretch>& stretches, const Encoding& encoding)
      : input_(encoding.inputs[0]), forecast_(*encoding.forecast) {
    for (const Stretch& stretch : stretches) {
      const Index first = std::max(stretch.begin, stretch.start + forecast_.window);
      if (const Index count = stretch.end - forecast_.horizon + 1 - first; count > 0) {
        runs_.push_back({rows_, first, stretch.start});
        rows_ += count;
      }
    }
    const std::vector<const Column*> columns = set.raw.with(Column::Role::input);
    for (std::size_t i = 0; i < columns.size(); ++i) {
      channels_.push_back({input_.columns[i]->bind(*columns[i]), width_});
      width_ += input_.columns[i]->shape().size();
    }
    const RawRows pasts = with_pasts_as_targets(set.raw);
    for (std::size_t head = 0; head < set.targets.size(); ++head) {
      TargetEncoding step = encoding.targets[head];
      step.shape = {step.targets.width};
      heads_.push_back(step.is_penalty()
                           ? Steps()
                           : Steps{bind_target(step, set.targets[head], set.raw.source),
                                   bind_target(step, target_column(step, pasts), ""),
                                   step.targets.width});
    }
  }

  Index rows() const override { return rows_; }
  bool has_gaps(Index /*head*/) const override { return true; }
  Index file_row(Index row) const override { return horizon_of(row).begin - 1; }

  void gather_input(Index /*input*/, std::span<const Index> chosen, Tensor values) const override {
    for (Index i = 0; i < std::ssize(chosen); ++i) {
      const auto steps =
          rows_from(horizon_of(chosen[i]).begin - forecast_.window, forecast_.window);
      for (const auto& [gather, first] : channels_) {
        gather(steps, &values(i, first), width_);
      }
    }
  }

  void gather_target(Index head, std::span<const Index> chosen, Tensor values) const override {
    for (Index i = 0; i < std::ssize(chosen); ++i) {
      heads_[head].target(rows_from(horizon_of(chosen[i]).begin, forecast_.horizon), &values(i, 0),
                          heads_[head].width);
    }
  }

  std::vector<Guess> guesses() const override {
    std::vector<Guess> all{{"last_value", "the last value"}};
    if (forecast_.season > 0) {
      all.push_back({"last_season", fmt::format("the last season of {} steps", forecast_.season)});
    }
    return all;
  }

  /// A series with less than a season behind it gives its last value.
  void gather_guess(Index guess, Index head, std::span<const Index> chosen,
                    Tensor values) const override {
    for (Index i = 0; i < std::ssize(chosen); ++i) {
      const Stretch horizon = horizon_of(chosen[i]);
      const Index period =
          guess > 0 && horizon.begin - horizon.start >= forecast_.season ? forecast_.season : 1;
      const std::span<Index> steps = rows_from(0, forecast_.horizon);
      std::ranges::for_each(steps,
                            [&](Index& step) { step = horizon.begin - period + step % period; });
      heads_[head].past(steps, &values(i, 0), heads_[head].width);
    }
    std::ranges::replace_if(
        values.all(), [](float value) { return std::isnan(value); }, 0.0F);
  }

 private:
  /// Windows of one series, each one step after the other.
  struct Run {
    Index first_window;
    Index first_row;
    Index series_start;
  };

  struct Steps {
    ColumnGather target;
    ColumnGather past;
    Index width = 0;
  };

  Stretch horizon_of(Index window) const {
    const Run& run = *std::prev(std::ranges::upper_bound(runs_, window, {}, &Run::first_window));
    const Index begin = run.first_row + window - run.first_window;
    return {run.series_start, begin, begin + forecast_.horizon};
  }

  /// Valid until this thread's next call.
  static std::span<Index> rows_from(Index first, Index count) {
    thread_local std::vector<Index> rows;
    rows.resize(count);
    std::iota(rows.begin(), rows.end(), first);
    return rows;
  }

  InputEncoding input_;
  ForecastEncoding forecast_;
  std::vector<Run> runs_;
  Index rows_ = 0;
  std::vector<std::pair<ColumnGather, Index>> channels_;
  Index width_ = 0;
  std::vector<Steps> heads_;
};

std::string describe_gaps(const Column& time, const RawRows& rows, const TimeStep& step) {
  Index count = 0;
  Index first = 0;
  for (const Stretch& series : whole_series(rows)) {
    for (Index row = series.begin + 1; row < series.end; ++row) {
      // Clocks are changed by an hour.
      if (std::abs(step.steps_between(time.cells.at(row - 1), time.cells.at(row)) - 1) > 0.05) {
        first = count++ == 0 ? row : first;
      }
    }
  }
  const std::string text = "the rows are " + step.text() + " apart";
  return count == 0 ? text
                    : fmt::format("{}, but for {}, first after {}; each counts as one step", text,
                                  counted(count, "gap"), step.time_text(time.cells.at(first - 1)));
}

}  // namespace

std::shared_ptr<const Split> series_windows(const RowSet& set,
                                            const std::vector<Stretch>& stretches,
                                            const Encoding& encoding) {
  return std::make_shared<const SeriesWindows>(set, stretches, encoding);
}

std::vector<Stretch> series_futures(const RawRows& rows, Index horizon) {
  std::vector<Stretch> futures = whole_series(rows);
  for (Stretch& future : futures) {
    future = {future.start, future.end, future.end + horizon};
  }
  return futures;
}

std::vector<std::string> describe_series(const RawRows& rows, const TimeStep& step,
                                         Index least_rows) {
  std::vector<std::string> lines;
  if (const Column* time = rows.find(Column::Role::order)) {
    lines.push_back(describe_gaps(*time, rows, step));
  }
  const Column* id = rows.find(Column::Role::id);
  std::vector<std::string> names;
  for (const Stretch& series : whole_series(rows)) {
    if (id != nullptr && series.end > series.begin && series.end - series.begin < least_rows) {
      names.push_back(id->texts[static_cast<Index>(id->cells.at(series.begin))]);
    }
  }
  if (!names.empty()) {
    lines.push_back(fmt::format("left out {} with fewer than {}: {}",
                                counted(std::ssize(names), "series", "series"),
                                counted(least_rows, "row"), some_of(names)));
  }
  return lines;
}

}  // namespace netkiln
