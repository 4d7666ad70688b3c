#include "loader/contracts/contracts.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>

namespace netkiln {

std::vector<float> contract_values(Index count, Index seed) {
  std::vector<float> values(count);
  Random(seed, "contract").fill_normal(0, values);
  return values;
}

void expect_same_bits(ProbeReport& report, std::span<const float> first,
                      std::span<const float> second, const std::string& finding) {
  for (std::size_t i = 0; i < first.size(); ++i) {
    if (std::bit_cast<std::uint32_t>(first[i]) != std::bit_cast<std::uint32_t>(second[i])) {
      report.findings.push_back(
          fmt::format("{}: value {} is {} against {}", finding, i, second[i], first[i]));
      return;
    }
  }
}

void expect_finite(ProbeReport& report, std::span<const float> values, const std::string& finding) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!std::isfinite(values[i])) {
      report.findings.push_back(fmt::format("{}: value {} is {}", finding, i, values[i]));
      return;
    }
  }
}

}  // namespace netkiln
