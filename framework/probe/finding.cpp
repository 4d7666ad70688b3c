#include "probe/finding.hpp"

#include <fmt/format.h>

#include <cmath>

namespace netkiln::probe {

std::string Labelled::at(Index position) const {
  std::string indices;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    indices.insert(0, (axis > 0 ? ", " : "") + std::to_string(position % shape[axis]));
    position /= shape[axis];
  }
  return has_rows ? fmt::format("{} at row {}, [{}]", name, position, indices)
                  : fmt::format("{} at [{}]", name, indices);
}

void expect_set(const Labelled& tensor) {
  const auto unset = std::ranges::find_if(tensor.values, is_junk);
  if (unset != tensor.values.end()) {
    throw Finding(tensor.at(unset - tensor.values.begin()) +
                  " was not set, or came from memory that was not; outputs, input gradients and "
                  "scratch start with any values, so assign to them before adding");
  }
}

bool all_finite(const Values& values) {
  return std::ranges::all_of(values, [](float value) { return std::isfinite(value); });
}

void expect_same(const Labelled& expected, const Values& found, Match match,
                 const std::string& fault) {
  const double rounding = match == Match::exact ? 0 : 2e-4;
  const double floor = rounding * (root_mean_square(expected.values) + 0.05);
  for (Index i = 0; i < std::ssize(found); ++i) {
    const float wanted = expected.values[i];
    if (!(std::abs(found[i] - wanted) <= rounding * std::abs(wanted) + floor)) {
      throw Finding(fmt::format("{}: {} is {} instead of {}", fault, expected.at(i),
                                is_junk(found[i]) ? "undefined" : fmt::format("{}", found[i]),
                                wanted));
    }
  }
}

double root_mean_square(const Values& values) {
  double total = 0;
  for (const double value : values) {
    total += value * value;
  }
  return values.empty() ? 0 : std::sqrt(total / static_cast<double>(values.size()));
}

}  // namespace netkiln::probe
