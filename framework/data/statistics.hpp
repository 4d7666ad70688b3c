#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <netkiln/columns.hpp>
#include <span>
#include <vector>

namespace netkiln {

/// Of the values that are not missing. Sums are of the distance from the first value, so that a
/// large offset costs no precision.
class RunningMoments {
 public:
  void add(double value) {
    if (!std::isnan(value)) {
      origin_ = count_++ == 0 ? value : origin_;
      sum_ += value - origin_;
      squares_ += (value - origin_) * (value - origin_);
      lowest_ = std::min(lowest_, value);
      highest_ = std::max(highest_, value);
    }
  }

  Index count() const { return count_; }
  double mean() const { return origin_ + average(sum_); }
  double deviation() const {
    return std::sqrt(std::max(0.0, average(squares_) - average(sum_) * average(sum_)));
  }
  /// A constant is only centred.
  double divisor() const { return deviation() > 1e-30 ? deviation() : 1; }
  double lowest() const { return count_ > 0 ? lowest_ : 0; }
  double highest() const { return count_ > 0 ? highest_ : 0; }

 private:
  double average(double total) const {
    return total / static_cast<double>(std::max<Index>(count_, 1));
  }

  Index count_ = 0;
  double origin_ = 0;
  double sum_ = 0;
  double squares_ = 0;
  double lowest_ = std::numeric_limits<double>::infinity();
  double highest_ = -std::numeric_limits<double>::infinity();
};

RunningMoments moments_of(const Cells& cells, std::span<const Index> rows, Index position = 0);
/// The same for the first value of each column, in one pass over the rows, which may lie on a disk.
/// A column of steps has none.
std::vector<RunningMoments> moments_of(const std::vector<const Column*>& columns,
                                       std::span<const Index> rows);

/// The values of up to 20,000 of the rows, without missing ones, in rising order.
struct SortedSample {
  std::vector<double> values;
  std::vector<double> distinct;

  SortedSample(const Cells& cells, std::span<const Index> rows);

  double median() const { return values.empty() ? 0 : values[(values.size() - 1) / 2]; }
  /// A deviation that neither a few far values nor one value in most rows can change much.
  double usual_deviation() const;
};

/// 0 to `count` - 1.
LongArray<Index> all_rows(Index count);

}  // namespace netkiln
