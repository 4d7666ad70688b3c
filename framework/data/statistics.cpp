#include "data/statistics.hpp"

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

}  // namespace

RunningMoments moments_of(const Cells& cells, std::span<const Index> rows, Index position) {
  return cells.visit([&](const auto* values) {
    RunningMoments moments;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      // A table's rows are too far apart for the CPU to foresee.
      __builtin_prefetch(values + rows[std::min(i + 32, rows.size() - 1)] * cells.stride +
                         position);
      moments.add(values[rows[i] * cells.stride + position]);
    }
    return moments;
  });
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

std::vector<Index> all_rows(Index count) {
  std::vector<Index> rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

}  // namespace netkiln
