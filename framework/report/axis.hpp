#pragma once

#include <optional>
#include <string>
#include <vector>

#include "report/chart.hpp"

namespace netkiln {

struct Tick {
  double value;
  std::string label;
};

/// A range of numbers with round ticks in it.
class Axis {
 public:
  /// Covers `low` to `high`, which are finite, and positive if `logarithmic`.
  Axis(double low, double high, bool logarithmic);

  /// 0 at the low end and 1 at the high end.
  double fraction(double value) const;
  /// The inverse of `fraction`.
  double value_at(double fraction) const;
  /// At most about `count` round values, in rising order. With `whole`, none has a fraction.
  std::vector<Tick> ticks(int count, bool whole = false) const;

 private:
  std::vector<Tick> even_ticks(int count, bool whole) const;

  double low_;
  double high_;
  bool logarithmic_;
};

struct ChartAxes {
  Axis x;
  Axis y;
};

/// Axes that hold every point, and its band if `with_bands`. Empty if there is no point to show.
std::optional<ChartAxes> axes_of(const Chart& chart, bool with_bands);

}  // namespace netkiln
