#pragma once

#include "formats/series/series_layout.hpp"

namespace netkiln {

/// The times of a table of series, as it writes them, and those that follow each series.
class SeriesClock {
 public:
  /// The rows must outlive it.
  explicit SeriesClock(const RawRows& rows);

  bool has_times() const { return time_ != nullptr; }
  const TimeStep& step() const { return layout_.step; }
  /// The time so many steps after a row's, on the clock that the row has.
  double local_time(Index row, Index steps) const;
  /// The texts of the times of `count` steps after a row. Without times, they count from 1.
  std::vector<std::string> texts_after(Index row, Index count) const;
  std::string text_of(Index row) const;

 private:
  std::string text(double time, double offset) const;

  const RawRows& rows_;
  SeriesLayout layout_;
  const Column* time_;
  const Column* offsets_ = nullptr;
};

}  // namespace netkiln
