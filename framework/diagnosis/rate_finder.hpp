#pragma once

#include <optional>
#include <vector>

#include "train/setup.hpp"

namespace netkiln {

struct RateSearch {
  double from = 1e-6;
  double to = 10;
  Index steps = 200;
};

struct RateCurve {
  struct Point {
    double rate;
    /// Of the step's batch, and its mean with the steps around it.
    double loss;
    double smoothed = 0;
  };

  /// Up to the step at which the loss blew up, if it did.
  std::vector<Point> points;
  bool blew_up = false;
  /// The position of the least smoothed loss.
  std::size_t lowest = 0;
  /// Empty if the loss never fell by more than its noise.
  std::optional<double> suggestion;
};

/// Trains from the first weights with a rate that rises by the same factor at each step. It writes
/// nothing. Throws InputError.
RateCurve find_learning_rate(const Experiment& experiment, PreparedData data,
                             const RateSearch& search);

}  // namespace netkiln
