#include <algorithm>
#include <numeric>

#include "report/axis.hpp"
#include "report/chart.hpp"
#include "report/terminal_chart.hpp"
#include "support/catch.hpp"
#include "support/components.hpp"
#include "sweep/local.hpp"
#include "sweep/settings.hpp"
#include "sweep/statistics.hpp"

namespace netkiln {
namespace {

std::optional<double> p_value_of(const std::vector<double>& one, const std::vector<double>& other) {
  return welch_p_value(SampleSummary::of(one), SampleSummary::of(other));
}

std::vector<std::string> labels_of(const std::vector<Tick>& ticks) {
  std::vector<std::string> labels(ticks.size());
  std::ranges::transform(ticks, labels.begin(), &Tick::label);
  return labels;
}

TEST_CASE("Welch's test agrees with scipy.stats.ttest_ind") {
  const auto near = [](double expected) { return Approx(expected).margin(1e-6); };
  CHECK(p_value_of({1, 2, 3}, {2, 3, 4}).value() == near(0.287864));
  CHECK(p_value_of({1, 2}, {10, 30}).value() == near(0.314867));
  CHECK(p_value_of({0.97, 0.971, 0.969, 0.972, 0.968}, {0.95, 0.96, 0.94}).value() ==
        near(0.072079));
  CHECK(p_value_of({1, 1}, {2, 3}).value() == near(0.204833));
  std::vector<double> low(1000);
  std::vector<double> high(1000);
  std::iota(low.begin(), low.end(), 0);
  std::iota(high.begin(), high.end(), 30);
  CHECK(p_value_of(low, high).value() == near(0.020299));
  // Far in the tail, the digits count and not the places.
  CHECK(p_value_of({1, 2, 3, 4}, {1001, 1002, 1003, 1005}).value() ==
        Approx(1.012892e-15).epsilon(1e-5).scale(0));
}

TEST_CASE("Samples without noise differ or not, and one run cannot be tested") {
  CHECK(p_value_of({0.1, 0.1, 0.1}, {0.1, 0.1}) == 1);
  CHECK(p_value_of({0.1, 0.1}, {0.2, 0.2}) == 0);
  CHECK(!p_value_of({1}, {1, 2, 3}));
  CHECK(!p_value_of({1e300, -1e300}, {1, 2, 3}));
}

TEST_CASE("Where data was downloaded from is not a setting") {
  const auto settings = [](const std::string& mirror) {
    return yardstick_of(test::yaml("dataset: {type: mnist, mirrors: [" + mirror + "]}"));
  };
  CHECK(differing_keys(std::vector{settings("one"), settings("other")}).empty());
}

TEST_CASE("Jobs fill the cores within the memory") {
  CHECK(jobs_that_fit({}, 8, 100, 1e9, 64e9) == 8);
  CHECK(jobs_that_fit({}, 8, 3, 1e9, 64e9) == 3);
  CHECK(jobs_that_fit(12, 8, 100, 1e9, 64e9) == 12);
  CHECK(jobs_that_fit(12, 8, 100, 1e9, 2.9e9) == 2);
  CHECK(jobs_that_fit({}, 8, 100, 1e9, 1e8) == 1);
}

TEST_CASE("Ticks are round, and have the same decimals") {
  using Labels = std::vector<std::string>;
  CHECK(labels_of(Axis(0.87, 1.01, false).ticks(4)) == Labels{"0.90", "0.95", "1.00"});
  CHECK(labels_of(Axis(-0.3, 0.3, false).ticks(3)) == Labels{"-0.2", "0.0", "0.2"});
  CHECK(labels_of(Axis(0, 2, false).ticks(8, true)) == Labels{"0", "1", "2"});
  CHECK(labels_of(Axis(0.004, 2, true).ticks(4)) == Labels{"0.01", "0.1", "1"});
}

TEST_CASE("A terminal chart puts points where its axes say") {
  const Chart chart{.y_label = "loss",
                    .curves = {{"first", {{0, 4}}}, {"second", {{10, 0}, {20, 0}}}}};
  CHECK(terminal_chart(chart, {.columns = 24, .rows = 3}) ==
        "loss\n"
        "4 ┤⠁\n"
        "2 ┤\n"
        "0 ┤          ++++++++++\n"
        "  └┬─────────┬────────┬\n"
        "   0        10       20\n"
        "          epoch\n"
        "   ⠒⠒ first\n"
        "   ++ second\n");
  CHECK(terminal_chart({.curves = {{"empty"}}}, {}).empty());
}

TEST_CASE("A thinned curve keeps its ends, its spikes and its order") {
  std::vector<CurvePoint> points(10'000);
  for (std::size_t index = 0; index < points.size(); ++index) {
    points[index] = {static_cast<double>(index), index == 4321 ? 9.0 : 1.0};
  }
  const std::vector<CurvePoint> kept = thinned(points, 20);
  CHECK(kept.size() == 20);
  CHECK(std::ranges::is_sorted(kept, {}, &CurvePoint::x));
  CHECK(kept.front().x == 0);
  CHECK(kept.back().x == 9999);
  CHECK(std::ranges::max(kept, {}, &CurvePoint::y).x == 4321);
}

}  // namespace
}  // namespace netkiln
