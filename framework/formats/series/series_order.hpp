#pragma once

#include "formats/series/series_table.hpp"

namespace netkiln {

/// The steps of all series, one series after another.
struct SeriesOrder {
  /// For each step its row of the table. For an absent one, the complement of the row before it.
  LongArray<Index> rows;
  /// As in Timeline.
  std::vector<Index> starts;
  std::vector<Index> ends;

  Index source_of(Index step) const { return rows[step] < 0 ? ~rows[step] : rows[step]; }
  /// Where the next series starts.
  Index stop_of(std::size_t series) const {
    return series + 1 < starts.size() ? starts[series + 1] : std::ssize(rows);
  }
  /// Whether the steps are the table's first rows, as they stand.
  bool is_unchanged() const;
};

/// For new rows that have so many different times. Throws InputError.
void require_same_step(const TimeStep& own, const TimeStep& trained, Index times,
                       const std::string& source);

/// Sorts the rows by their ids' texts and then by time, so that the table's own order decides
/// nothing, and puts them on their grid. It sets the table's step, and moves its times to the clock
/// that the grid keeps. `wanted` is null unless the rows are new. Throws InputError.
SeriesOrder order_series(SeriesTable& table, const NewRows* wanted);

}  // namespace netkiln
