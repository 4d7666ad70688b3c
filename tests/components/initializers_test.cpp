#include <algorithm>
#include <cmath>
#include <netkiln/initializer.hpp>

#include "support/catch.hpp"
#include "support/components.hpp"

using namespace netkiln;
using namespace netkiln::test;

namespace {

/// A tensor with fan_in 200 and fan_out 600.
std::vector<float> initial_values(const std::string& initializer, Index seed = 0) {
  std::vector<float> values(120'000);
  choose<Initializer>(initializer)
      .make()
      ->fill({values, {600, 200}, 200, 600, Random(seed, "test")});
  return values;
}

double central_moment(const std::vector<float>& values, double centre, int order) {
  double total = 0;
  for (const float value : values) {
    total += std::pow(value - centre, order);
  }
  return total / static_cast<double>(values.size());
}

struct ExpectedDistribution {
  std::string initializer;
  double mean;
  double stddev;
  /// 3 for a normal distribution, and 1.8 for a uniform one.
  double kurtosis;
};

}  // namespace

TEST_CASE("initializers draw from their distributions") {
  const double root3 = std::sqrt(3.0);
  const std::vector<ExpectedDistribution> table{
      {"normal", 0, 1, 3},
      {"{type: normal, mean: -2, stddev: 0.01}", -2, 0.01, 3},
      // scipy.stats.truncnorm(-2, 2) has deviation 0.8796 and kurtosis 2.3655.
      {"{type: truncated_normal, mean: 1, stddev: 0.1}", 1, 0.08796, 2.3655},
      {"uniform", 0.5, 0.5 / root3, 1.8},
      {"{type: uniform, low: -3, high: 1}", -1, 2 / root3, 1.8},
      {"fan_in_uniform", 0, 1 / std::sqrt(200.0) / root3, 1.8},
      {"xavier_uniform", 0, 0.05, 1.8},
      {"{type: xavier_normal, gain: 2}", 0, 0.1, 3},
      {"kaiming_uniform", 0, 0.1, 1.8},
      {"kaiming_normal", 0, 0.1, 3},
      {"{type: kaiming_normal, mode: fan_out}", 0, 0.1 / root3, 3},
      {"{type: kaiming_uniform, slope: 0.75}", 0, 0.08, 1.8}};
  for (const ExpectedDistribution& expected : table) {
    INFO(expected.initializer);
    const std::vector<float> values = initial_values(expected.initializer);
    const double variance = central_moment(values, expected.mean, 2);
    CHECK(std::abs(central_moment(values, expected.mean, 1)) < 0.012 * expected.stddev);
    CHECK(std::sqrt(variance) == Approx(expected.stddev).epsilon(0.01));
    CHECK(central_moment(values, expected.mean, 4) / (variance * variance) ==
          Approx(expected.kurtosis).epsilon(0.02));
    CHECK((values == initial_values(expected.initializer)));
    CHECK((values != initial_values(expected.initializer, 1)));
  }
}

TEST_CASE("a truncated normal stays within two deviations") {
  const auto range = std::ranges::minmax(initial_values("{type: truncated_normal, stddev: 0.5}"));
  CHECK((range.min >= -1 && range.min < -0.99));
  CHECK((range.max <= 1 && range.max > 0.99));
}

TEST_CASE("a constant initializer writes its value everywhere") {
  CHECK(std::ranges::count(initial_values("{type: constant, value: 0.1}"), 0.1F) == 120'000);
}

TEST_CASE("dirac passes each channel on, and draws the filters that are left") {
  // torch.nn.init.dirac_ puts its ones at [0, 0, 1, 2] and [1, 1, 1, 2].
  std::vector<float> values(72, 9);
  choose<Initializer>("dirac").make()->fill({values, {3, 2, 3, 4}, 24, 36, Random(0, "test")});
  std::vector<float> identity(48);
  identity[6] = identity[24 + 12 + 6] = 1;
  CHECK(std::vector(values.begin(), values.begin() + 48) == identity);
  CHECK(std::all_of(values.begin() + 48, values.end(),
                    [](float value) { return value != 0 && std::abs(value) < 0.2042F; }));
}
