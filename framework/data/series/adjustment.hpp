#pragma once

#include <netkiln/tensor.hpp>
#include <vector>

namespace netkiln {

/// From this length on, a season's single steps are noisier than its broad shape.
inline constexpr Index long_season = 48;

/// A series' past with what can be foreseen taken out of it: seasons, and the effects of columns
/// that are known ahead. A value of the series is `plain` times `factor` plus `shift`.
struct AdjustedSeries {
  /// For each step of the past. A missing value has a stand-in, and a `presence` of 0 and not 1.
  std::vector<double> plain;
  std::vector<double> presence;
  /// These go on through the horizon.
  std::vector<double> factor;
  std::vector<double> shift;

  /// NaN is a missing value, which the first is not. One season earlier stands in for it, or else
  /// the value before.
  AdjustedSeries(std::span<const double> past, Index horizon, Index season);

  Index size() const { return std::ssize(plain); }
  bool is_positive() const;
  double restored(double value, Index step) const { return value * factor[step] + shift[step]; }

  /// Both add or multiply, whichever fits better, and shrink what noise could have given.
  void remove_season(Index period);
  /// `known` has a row for each step of the past and the horizon.
  void remove_effects(ConstTensor known, Index season);

 private:
  /// `effects` repeat if they are fewer than the steps.
  void remove(std::span<const double> effects, bool multiplies);
};

}  // namespace netkiln
