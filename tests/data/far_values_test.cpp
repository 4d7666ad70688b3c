#include <fmt/format.h>

#include "prepared.hpp"
#include "support/catch.hpp"

using namespace netkiln;
using namespace netkiln::test;

namespace {

/// How far apart the inputs of two rows lie.
float distance(const PreparedData& data, Index one, Index other) {
  const std::vector<float> inputs = inputs_of(data, "train");
  const Index width = data.encoding.inputs[0].shape().size();
  float sum = 0;
  for (Index i = 0; i < width; ++i) {
    sum += std::abs(inputs[one * width + i] - inputs[other * width + i]);
  }
  return sum;
}

PreparedData column_of(const std::function<std::string(int)>& cell, const std::string& lines = "") {
  return prepared_table(rows_of("x,y\n", [&](int i) { return fmt::format("{},{}", cell(i), i); }),
                        as_numbers + lines, ", calendar: false");
}

}  // namespace

TEST_CASE("values far from zero are centred before they are rounded") {
  const std::function<std::string(int)> cell = GENERATE(
      as<std::function<std::string(int)>>(),
      [](int i) { return std::to_string(1'700'000'000 + i); },
      [](int i) { return fmt::format("37.7749{:03}", i); },
      [](int i) { return fmt::format("2024-03-01 10:{:02}:{:02}", i / 60, i % 60); });
  const std::vector<float> inputs = inputs_of(column_of(cell), "train");
  // The numbers 0 to 119 have the mean 59.5 and the deviation 34.6398.
  for (const int row : {0, 1, 60, 119}) {
    CHECK(inputs.at(row) == Approx((row - 59.5) / 34.6398).margin(1e-4));
  }
}

TEST_CASE("digits that come only far down a file are kept too") {
  const PreparedData data = prepared_table(
      rows_of(
          "x,y\n",
          [](int i) {
            return fmt::format("{},{: >90}", 1'700'000'000 + (i < 15'000 ? 0 : i % 2), i);
          },
          15'002),
      as_numbers);
  CHECK(distance(data, 15'000, 15'001) > 1);
}

TEST_CASE("a few far values do not flatten a column") {
  const std::function<std::string(int)> cell = GENERATE(
      as<std::function<std::string(int)>>(),
      [](int i) { return std::to_string(i == 119 ? 999'999'999 : i); },
      [](int i) { return fmt::format("{}", std::exp((i - 60) / 4.0)); },
      [](int i) {
        return i % 3 == 2 ? "9999-12-31" : fmt::format("2024-{:02}-{:02}", 1 + i / 28, 1 + i % 28);
      },
      [](int i) { return std::to_string(i > 50 ? -9'999'999 : i); });
  CHECK(distance(column_of(cell), 10, 49) > 1);
  CHECK(distance(column_of(cell, "preprocess: {far_values: keep}"), 10, 49) < 0.01);
}

TEST_CASE("an ordinary column gets no bins") {
  CHECK(column_of([](int i) { return fmt::format("{}", noise(i)); }).encoding.inputs[0].shape() ==
        Shape{1});
  CHECK(column_of([](int i) { return std::to_string(i % 10 == 0 ? 500 + i : 0); })
            .encoding.inputs[0]
            .shape() == Shape{1});
}

TEST_CASE("the positive class means yes, or else is the rarer, unless it is chosen") {
  const auto positive = [](const std::string& rare, const std::string& common,
                           const std::string& lines = "") {
    const PreparedData data = prepared_table(
        rows_of("x,y\n", [&](int i) { return fmt::format("{},{}", i, i < 9 ? rare : common); }),
        as_classes + lines);
    const Targets& targets = data.encoding.targets[0].targets;
    return targets.classes.at(targets.positive);
  };
  CHECK(positive("fraud", "ok") == "fraud");
  CHECK(positive("sick", "healthy") == "sick");
  CHECK(positive("0", "1") == "1");
  CHECK(positive("No", "Yes") == "Yes");
  CHECK(positive("FALSE", "TRUE") == "TRUE");
  CHECK(positive("fraud", "ok", "positive: ok") == "ok");
  CHECK_THROWS_WITH(positive("fraud", "ok", "positive: good"), has_text("no class 'good'"));
}
