#pragma once

#include <string>
#include <vector>

namespace netkiln {

/// A range of numbers with round ticks in it.
class Axis {
 public:
  /// Covers `low` to `high`, which are finite, and positive if `logarithmic`.
  Axis(double low, double high, bool logarithmic);

  /// 0 at the low end and 1 at the high end.
  double fraction(double value) const;
  /// About `count` round values, in rising order. With `whole`, none has a fraction.
  std::vector<double> ticks(int count, bool whole = false) const;

 private:
  double low_;
  double high_;
  bool logarithmic_;
};

std::string tick_label(double value);

}  // namespace netkiln
