#pragma once

#include <netkiln/shape.hpp>
#include <optional>
#include <span>

namespace netkiln {

struct SampleSummary {
  Index count = 0;
  double mean = 0;
  /// The sample deviation, with n - 1. One value has none.
  std::optional<double> deviation = {};

  /// There must be a value.
  static SampleSummary of(std::span<const double> values);
};

/// Welch's two-sided t-test: the chance of a gap this large between samples with the same mean.
/// Empty unless both have a deviation.
std::optional<double> welch_p_value(const SampleSummary& one, const SampleSummary& other);

}  // namespace netkiln
