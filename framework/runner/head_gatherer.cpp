#include "runner/head_gatherer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace netkiln {

std::string target_column_name(const TargetEncoding& target, Index column) {
  const std::vector<std::string>& names = target.columns;
  if (std::ssize(names) == target.targets.width && !names[column].empty()) {
    return names[column];
  }
  const std::string name = names.empty() || names[0].empty() ? "target" : names[0];
  return target.targets.width == 1 ? name : fmt::format("{} {}", name, column + 1);
}

double target_scale(const TargetEncoding& target, Index column) {
  return target.scale.empty() ? 1 : target.scale[target.scale.size() > 1 ? column : 0];
}

double rounded_target(const TargetEncoding& target, double value, Index column) {
  constexpr int digits = 4;
  const double unit = target.scale.empty() ? std::abs(value) : target_scale(target, column);
  const int decimals =
      unit > 0 ? std::max(digits - static_cast<int>(std::floor(std::log10(unit))), 0) : 0;
  return Value::of_text(fmt::format("{:.{}f}", value, decimals)).number() + 0.0;
}

}  // namespace netkiln
