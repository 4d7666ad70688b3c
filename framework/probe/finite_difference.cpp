#include "probe/finite_difference.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <limits>
#include <netkiln/random.hpp>

namespace netkiln::probe {
namespace {

/// A long step drowns rounding, and a short one gets past a kink or a sharp bend.
constexpr std::array difference_steps{1e-2F, 2e-3F, 4e-4F};
constexpr double relative_tolerance = 0.01;
/// As a share of the tensor's typical gradient, for those of its values that are near zero.
constexpr double typical_tolerance = 0.002;
constexpr double output_rounding = 4 * std::numeric_limits<float>::epsilon();

struct Slope {
  double value;
  /// How far rounding in the outputs may have moved it.
  double noise;
};

class Differences {
 public:
  Differences(const Objective& objective, double typical_gradient)
      : objective_(objective),
        centre_(objective.outputs()),
        typical_output_(root_mean_square(centre_)),
        floor_(typical_tolerance * typical_gradient) {}

  /// The derivative with respect to `value`, if `claimed` is not it.
  std::optional<double> refute(float& value, double claimed) const {
    std::optional<double> previous;
    for (const float step : difference_steps) {
      const Slope left = slope(value, -step);
      const Slope right = slope(value, step);
      const double central = (left.value + right.value) / 2;
      const double miss = std::abs(central - claimed);
      const double allowed =
          relative_tolerance * std::abs(claimed) + floor_ + (left.noise + right.noise) / 4;
      if (miss <= allowed) {
        return std::nullopt;
      }
      // At a kink, any slope between those of its two sides is right.
      const bool kink_explains = miss <= std::abs(left.value - right.value) / 2 + allowed;
      if (!kink_explains && previous && std::abs(central - *previous) < miss / 4) {
        return central;
      }
      previous = kink_explains || !std::isfinite(central) ? std::nullopt : std::optional(central);
    }
    return previous;
  }

 private:
  Slope slope(float& value, float step) const {
    const float original = value;
    value += step * std::max(1.0F, std::abs(original) / 8);
    const double moved = double{value} - original;
    const Values outputs = objective_.outputs();
    value = original;

    double change = 0;
    double squares = 0;
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (outputs[i] != centre_[i]) {
        const double weight = objective_.weights[i];
        change += weight * (double{outputs[i]} - centre_[i]);
        squares += std::pow(weight * std::max<double>(std::abs(centre_[i]), typical_output_), 2);
      }
    }
    // A change too small for any output to show is uncertain too.
    const double scale = std::max(std::sqrt(squares), typical_output_);
    return {change / moved, output_rounding * scale / std::abs(moved)};
  }

  const Objective& objective_;
  Values centre_;
  double typical_output_;
  double floor_;
};

/// All of them if they are few. Otherwise both ends, where index mistakes show, and some between.
std::vector<Index> sampled_positions(Index size, Index samples) {
  const Random random(0, "probe positions");
  std::vector<Index> positions(std::min(size, samples));
  for (Index i = 0; i < std::ssize(positions); ++i) {
    positions[i] = size <= samples ? i : random.below(size, i);
  }
  positions.front() = 0;
  positions.back() = size - 1;
  return positions;
}

}  // namespace

void expect_derivative(const Objective& objective, Values& variable, const Labelled& gradient,
                       Index samples) {
  if (variable.empty()) {
    return;
  }
  const Differences differences(objective, root_mean_square(gradient.values));
  for (const Index position : sampled_positions(std::ssize(variable), samples)) {
    const float claimed = gradient.values[position];
    if (const auto measured = differences.refute(variable[position], claimed)) {
      throw Finding(fmt::format(
          "{} is {:.5g}, but finite differences give {:.5g} (the value there is {:.5g})",
          gradient.at(position), claimed, *measured, variable[position]));
    }
  }
}

}  // namespace netkiln::probe
