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
  void join_by(const std::vector<std::uint64_t>& keys, const std::vector<Index>& rows) {
    std::vector<std::pair<std::uint64_t, Index>> sorted(rows.size());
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
  std::vector<Index> parents_;
};

/// Rows with no time go to the end that is trained on.
void sort_by_time(const Column& time, bool holds_out_first, std::vector<Index>& rows) {
  const double nowhere = (holds_out_first ? 1 : -1) * std::numeric_limits<double>::infinity();
  std::ranges::stable_sort(rows, {}, [&](Index row) {
    const double value = time.cells.at(row);
    return std::isnan(value) ? nowhere : value;
  });
}

std::vector<std::uint64_t> time_keys(const Column& time, const std::vector<Index>& sorted,
                                     Index count) {
  std::vector<std::uint64_t> keys(count);
  Index different = 0;
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    const double value = time.cells.at(sorted[i]);
    if (!std::isnan(value)) {
      different += i == 0 || value != time.cells.at(sorted[i - 1]) ? 1 : 0;
      keys[sorted[i]] = different;
    }
  }
  return different >= least_different_times ? keys : std::vector<std::uint64_t>(count);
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

Units form_units(const Dividing& dividing, std::vector<Index> rows) {
  const SplitSection& split = dividing.split;
  const RawRows& raw = dividing.sets[0].raw;
  const Column* time = raw.find(Column::Role::order);
  if (time != nullptr) {
    sort_by_time(*time, split.method == "first", rows);
  }
  JoinedRows joined(std::ssize(rows));
  if (const Column* group = grouping_column(split, raw)) {
    joined.join_by(text_hashes(*group, raw.count), rows);
  } else if (time != nullptr) {
    joined.join_by(time_keys(*time, rows, raw.count), rows);
  }
  if (dividing.copies.are_real && split.copies == "together" && is_drawn(split)) {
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
