#include "data/units.hpp"

#include <algorithm>
#include <cmath>

#include "data/statistics.hpp"

namespace netkiln {
namespace {

/// With fewer different times, keeping each together would decide the splits' sizes.
constexpr Index least_different_times = 20;

/// Sets of positions that can be joined. Each is known by its first position.
class JoinedRows {
 public:
  explicit JoinedRows(Index count) : parents_(all_rows(count)) {}

  Index first_of(Index position) {
    while (parents_[position] != position) {
      position = parents_[position] = parents_[parents_[position]];
    }
    return position;
  }

  /// Joins the positions whose rows have the same key. The key 0 joins none.
  void join_by(const LongArray<std::uint64_t>& keys, const LongArray<Index>& rows) {
    LongArray<std::pair<std::uint64_t, Index>> sorted(rows.size());
    for (Index i = 0; i < std::ssize(rows); ++i) {
      sorted[i] = {keys[rows[i]], i};
    }
    std::ranges::sort(sorted);
    for (std::size_t i = 1; i < sorted.size(); ++i) {
      if (sorted[i].first != 0 && sorted[i].first == sorted[i - 1].first) {
        const Index one = first_of(sorted[i].second);
        const Index other = first_of(sorted[i - 1].second);
        parents_[std::max(one, other)] = std::min(one, other);
      }
    }
  }

 private:
  LongArray<Index> parents_;
};

/// Orders rows by one column of times, or by several such as year and month.
struct Earlier {
  std::vector<const Column*> columns;
  /// Where rows with no time go: to the end that is trained on.
  double nowhere;

  bool operator()(Index one, Index other) const {
    for (const Column* column : columns) {
      if (const double a = time(*column, one), b = time(*column, other); a != b) {
        return a < b;
      }
    }
    return false;
  }

  double time(const Column& column, Index row) const {
    return std::isnan(column.cells.at(row)) ? nowhere : column.cells.at(row);
  }
};

LongArray<std::uint64_t> time_keys(const Earlier& earlier, const LongArray<Index>& sorted,
                                   Index count) {
  LongArray<std::uint64_t> keys(count);
  Index different = 0;
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    if (!std::isnan(earlier.columns[0]->cells.at(sorted[i]))) {
      different += i == 0 || earlier(sorted[i - 1], sorted[i]) ? 1 : 0;
      keys[sorted[i]] = different;
    }
  }
  return different >= least_different_times ? keys : LongArray<std::uint64_t>(count);
}

}  // namespace

bool is_drawn(const SplitSection& split) {
  return split.by.empty() && split.method != "first" && split.method != "last";
}

const Column* grouping_column(const SplitSection& split, const RawRows& rows) {
  const Column* group = rows.find(Column::Role::group);
  // What is to come is later, and may well be of a customer or a store that is known.
  return group != nullptr || !split.by.empty() ? group : rows.find(Column::Role::id);
}

Units form_units(const Dividing& dividing, LongArray<Index> rows) {
  const SplitSection& split = dividing.split;
  const RawRows& raw = dividing.sets[0].raw;
  const Earlier earlier{raw.with(Column::Role::order),
                        split.method == "first" ? INFINITY : -INFINITY};
  if (!earlier.columns.empty()) {
    std::ranges::stable_sort(rows, earlier);
  }
  JoinedRows joined(std::ssize(rows));
  if (const Column* group = grouping_column(split, raw)) {
    joined.join_by(text_hashes(*group, raw.count), rows);
  } else if (!earlier.columns.empty()) {
    joined.join_by(time_keys(earlier, rows, raw.count), rows);
  }
  if (dividing.copies.are_real && split.copies != "apart" && is_drawn(split)) {
    joined.join_by(dividing.copies.hashes[0], rows);
  }
  Units units{std::move(rows), {}};
  for (Index i = 0; i < std::ssize(units.rows); ++i) {
    const Index first = joined.first_of(i);
    units.unit_of.push_back(first == i ? units.count++ : units.unit_of[first]);
  }
  return units;
}

}  // namespace netkiln
