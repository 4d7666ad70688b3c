#include "data/statistics.hpp"

#include <netkiln/host.hpp>
#include <numeric>

namespace netkiln {
namespace {

/// The median distance from the median, among the values that are not the median.
double median_distance(const std::vector<double>& sorted) {
  std::vector<double> distances;
  for (const double value : sorted) {
    if (const double distance = std::abs(value - sorted[(sorted.size() - 1) / 2]); distance > 0) {
      distances.push_back(distance);
    }
  }
  if (distances.empty()) {
    return 0;
  }
  const auto middle = distances.begin() + (std::ssize(distances) - 1) / 2;
  std::ranges::nth_element(distances, middle);
  return *middle;
}

RunningMoments with_rows(RunningMoments before, const Cells& cells, std::span<const Index> rows,
                         Index position) {
  return cells.visit([&](const auto* values) {
    RunningMoments moments = before;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      // A table's rows are too far apart for the CPU to foresee.
      __builtin_prefetch(values + rows[std::min(i + 32, rows.size() - 1)] * cells.stride +
                         position);
      moments.add(values[rows[i] * cells.stride + position]);
    }
    return moments;
  });
}

}  // namespace

RunningMoments moments_of(const Cells& cells, std::span<const Index> rows, Index position) {
  return with_rows({}, cells, rows, position);
}

std::vector<RunningMoments> moments_of(const std::vector<const Column*>& columns,
                                       std::span<const Index> rows) {
  constexpr std::size_t values_in_cache = 1 << 17;
  const std::size_t piece = std::max<std::size_t>(256, values_in_cache / (columns.size() + 1));
  std::vector<RunningMoments> all(columns.size());
  for (std::size_t first = 0; first < rows.size(); first += piece) {
    parallel_for(std::ssize(columns), [&](Index i) {
      if (!columns[i]->has_steps()) {
        all[i] = with_rows(all[i], columns[i]->cells,
                           rows.subspan(first, std::min(piece, rows.size() - first)), 0);
      }
    });
  }
  return all;
}

SortedSample::SortedSample(const Cells& cells, std::span<const Index> rows) {
  const Index stride = std::ssize(rows) / 20'000 + 1;
  for (Index i = 0; i < std::ssize(rows); i += stride) {
    if (const double value = cells.at(rows[i]); !std::isnan(value)) {
      values.push_back(value);
    }
  }
  std::ranges::sort(values);
  std::ranges::unique_copy(values, std::back_inserter(distinct));
}

double SortedSample::usual_deviation() const {
  // For a normal distribution this factor gives the standard deviation.
  return 1.4826 * std::min(median_distance(values), median_distance(distinct));
}

LongArray<Index> all_rows(Index count) {
  LongArray<Index> rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

}  // namespace netkiln
