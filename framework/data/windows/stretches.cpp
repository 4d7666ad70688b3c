#include "data/windows/stretches.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "data/division.hpp"
#include "formats/series/series_layout.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

/// For each series, the first of its rows that is among the latest `count` of all.
std::vector<Index> latest_rows(const RawRows& rows, Index count) {
  const std::vector<Stretch> series = whole_series(rows);
  if (series.size() == 1) {
    return {series[0].end - count};
  }
  const Column* time = rows.find(Column::Role::order);
  const auto when = [time](const Stretch& own, Index row) {
    return time != nullptr ? time->cells.at(row)
                           : static_cast<double>(row + 1 - own.begin) /
                                 static_cast<double>(own.end - own.begin);
  };
  LongArray<double> times;
  for (const Stretch& own : series) {
    for (Index row = own.begin; row < own.end; ++row) {
      times.push_back(when(own, row));
    }
  }
  times.push_back(std::numeric_limits<double>::infinity());
  std::ranges::nth_element(times, times.end() - 1 - count);
  std::vector<Index> firsts;
  for (const Stretch& own : series) {
    Index& first = firsts.emplace_back(own.end);
    while (first > own.begin && when(own, first - 1) >= *(times.end() - 1 - count)) {
      --first;
    }
  }
  return firsts;
}

/// For each series, the first of its own last rows that these sizes take together.
std::vector<Index> last_of_each(const std::vector<Stretch>& series,
                                std::initializer_list<std::optional<double>> sizes) {
  std::vector<Index> firsts;
  for (const Stretch& own : series) {
    Index& first = firsts.emplace_back(own.end);
    for (const std::optional<double>& size : sizes) {
      first -= static_cast<Index>(count_of_size(size.value_or(0), own.end - own.begin));
    }
    first = std::max(first, own.begin);
  }
  return firsts;
}

void require_split_in_time(const SplitSection& split,
                           const std::function<Place(const std::string&)>& place) {
  for (const auto& [key, is_set] :
       {std::pair{"method", !split.method.empty() && split.method != "last"},
        {"folds", split.folds.has_value()},
        {"group", !split.group.empty()},
        {"by", !split.by.empty()}}) {
    if (is_set) {
      throw InputError(
          "a text or a series is split in its own order, so that no model learns from what follows "
          "its test",
          fmt::format("leave out split.{}", key), place(key));
    }
  }
}

}  // namespace

std::vector<Stretch> whole_series(const RawRows& rows) {
  const std::vector<Index>& starts = rows.timeline.starts;
  std::vector<Stretch> series;
  for (std::size_t i = 0; i < starts.size(); ++i) {
    series.push_back({starts[i], starts[i], end_of_series(rows, i)});
  }
  return series;
}

Index count_rows(const std::vector<Stretch>& stretches) {
  Index count = 0;
  for (const Stretch& stretch : stretches) {
    count += stretch.end - stretch.begin;
  }
  return count;
}

TimeDivision divide_in_time(const SplitSection& split,
                            const std::function<Place(const std::string&)>& place,
                            const RawRows& rows, const std::vector<bool>& seen) {
  require_split_in_time(split, place);
  const std::vector<Stretch> all = whole_series(rows);
  const bool is_each = split.cut == "own_end";
  Index count = is_each ? 0 : count_rows(all);
  for (const Stretch& own : all) {
    count = std::max(count, own.end - own.begin);
  }
  const double test = count_of_size(split.test.value_or(0), count);
  const double validation = count_of_size(split.validation.value_or(0), count);
  if (test + validation >= static_cast<double>(count)) {
    throw InputError(fmt::format("taking {:.0f} of {} leaves none to train on", test + validation,
                                 counted(count, rows.timeline.horizon > 0 ? "row" : "token")),
                     "take fewer", place(validation > 0 ? "validation" : "test"));
  }
  const std::vector<Index> tests =
      is_each ? last_of_each(all, {split.test}) : latest_rows(rows, static_cast<Index>(test));
  const std::vector<Index> held = is_each
                                      ? last_of_each(all, {split.test, split.validation})
                                      : latest_rows(rows, static_cast<Index>(test + validation));
  TimeDivision division;
  for (const Stretch& own : all) {
    Index unseen = seen.empty() ? own.begin : own.end;
    while (unseen > own.begin && !seen[unseen - 1]) {
      --unseen;
    }
    const Index first_held = std::max(held[division[0].size()], unseen);
    const Index first_test = std::max(tests[division[0].size()], unseen);
    division[0].push_back({own.start, own.begin, first_held});
    division[1].push_back({own.start, first_held, first_test});
    division[2].push_back({own.start, first_test, own.end});
  }
  for (const auto& [part, wanted] : {std::pair{1, validation}, {2, test}}) {
    if (wanted > 0 && count_rows(division[part]) == 0) {
      throw InputError(
          seen.empty() ? "no time is left for this split alone"
                       : "the starting weights were trained on all that this split would hold",
          seen.empty() ? "take more rows"
                       : "keep the split of the run that they come from, or measure on other data; "
                         "split.seen_rows=anywhere accepts figures that are too good",
          place(part == 1 ? "validation" : "test"));
    }
  }
  for (std::size_t i = 0; i < division[0].size() && split.train_on_validation == true; ++i) {
    division[0][i].end = division[1][i].begin = division[1][i].end;
  }
  return division;
}

}  // namespace netkiln
