#include <cmath>

#include "probe/layer_run.hpp"
#include "support/catch.hpp"
#include "support/components.hpp"

namespace netkiln::test {
namespace {

using probe::Values;

/// The layer with these rows as its input, and its parameters as training would start them.
probe::Subject given(const std::string& text, const Shape& shape, const Values& input) {
  auto subject =
      probe::make_subject(choose<Layer>(text), {shape}, std::ssize(input) / shape.size());
  subject.inputs = {input};
  for (std::size_t i = 0; i < subject.parameters.size(); ++i) {
    std::ranges::fill(subject.parameters[i], subject.setup.parameters[i].value);
  }
  return subject;
}

Values output_of(const probe::Subject& subject, const probe::Manner& manner = {}) {
  return probe::run_layer(subject, manner).output.values;
}

TEST_CASE("flatten and reshape read and fill an image channel first") {
  const Values image{0, 1, 2, 10, 11, 12};  // Two pixels of three channels.
  const Values flat{0, 10, 1, 11, 2, 12};
  CHECK(output_of(given("flatten", {1, 2, 3}, image)) == flat);
  CHECK(output_of(given("{type: reshape, shape: [2, 1, 3]}", {6}, flat)) == image);
  CHECK(output_of(given("{type: reshape, shape: [3, 1, 2]}", {1, 2, 3}, image)) ==
        Values{0, 11, 10, 2, 1, 12});
  CHECK(given("flatten", {2, 3, 1}, image).setup.is_view);
}

TEST_CASE("`same` with an even kernel pads after the image, as PyTorch does") {
  auto subject =
      given("{type: conv2d, filters: 1, kernel: [1, 2], padding: 'same'}", {1, 3, 1}, {1, 2, 3});
  subject.parameters[0] = {1, 10};
  CHECK(output_of(subject) == Values{21, 32, 3});
}

TEST_CASE("padding never wins a maximum, and counts as zero in an average") {
  const Values row{-4, -2, -6};
  CHECK(output_of(given("{type: max_pool2d, kernel: [1, 2], padding: [0, 1]}", {1, 3, 1}, row)) ==
        Values{-4, -2});
  CHECK(output_of(given("{type: avg_pool2d, kernel: [1, 2], padding: [0, 1]}", {1, 3, 1}, row)) ==
        Values{-2, -4});
}

TEST_CASE("the first of equal maxima gets the whole gradient") {
  auto subject = given("{type: max_pool2d, kernel: 2}", {2, 2, 1}, {0, 5, 5, 5});
  subject.output_gradient = {3};
  CHECK(probe::run_layer(subject).input_gradients[0].values == Values{0, 3, 0, 0});
}

TEST_CASE("NaN passes through, so that a run that diverges shows it") {
  const std::string text = GENERATE("relu", "leaky_relu", "{type: max_pool2d, kernel: 2}");
  Values image(4 * 32, 1);
  image[GENERATE(0, 40, 127)] = std::nanf("");
  CHECK_FALSE(probe::all_finite(output_of(given(text, {2, 2, 32}, image), {.backward = false})));
}

TEST_CASE("activations and their gradients stay finite far from zero") {
  const std::string text =
      GENERATE("elu", "gelu", "sigmoid", "silu", "softmax", "softplus", "tanh");
  INFO(text);
  const auto results = probe::run_layer(given(text, {8}, {-1e6, -200, -90, -30, 30, 90, 200, 1e6}));
  CHECK(probe::all_finite(results.output.values));
  CHECK(probe::all_finite(results.input_gradients[0].values));
}

TEST_CASE("batch_norm uses the whole batch, and keeps its digits when the mean is large") {
  const Values column{100'001, 100'003, 100'005, 100'007};  // The variance is 5.
  const Values output = output_of(given("batch_norm", {1}, column), {.shard_rows = 1});
  for (std::size_t i = 0; i < column.size(); ++i) {
    CHECK(output[i] == Approx((column[i] - 100'004) / std::sqrt(5.0)).epsilon(1e-5));
  }
}

TEST_CASE("batch_norm uses its running statistics when frozen, evaluating or given one value") {
  const auto [rows, manner] = GENERATE(table<Values, probe::Manner>(
      {{{7, 9}, {.frozen = true}}, {{7, 9}, {.training = false}}, {{7}, {}}}));
  auto subject = given("batch_norm", {1}, rows);
  subject.parameters[2] = {1};
  subject.parameters[3] = {4};
  const auto results = probe::run_layer(subject, manner);
  CHECK(results.output.values[0] == Approx(3).epsilon(1e-5));
  CHECK(results.input_gradients[0].values[0] ==
        Approx(subject.output_gradient[0] / 2).epsilon(1e-5));
}

TEST_CASE("dropout drops its share, independently across columns and rows") {
  constexpr Index width = 100'000;
  const auto subject = given("{type: dropout, rate: 0.25}", {width}, Values(2 * width, 3));
  const Values output = output_of(subject);
  CHECK(std::ranges::count(output, 0.0F) + std::ranges::count(output, 4.0F) == 2 * width);
  // The share of pairs that are both dropped. The margins are over four deviations.
  const auto both = [&](Index distance) {
    double count = 0;
    for (Index i = 0; i < width; ++i) {
      count += output[i] == 0 && output[i + distance] == 0 ? 1 : 0;
    }
    return count / width;
  };
  CHECK(both(0) == Approx(0.25).margin(0.006));
  for (const Index distance : {Index{1}, Index{2}, Index{32}, Index{1024}, width}) {
    CHECK(both(distance) == Approx(0.0625).margin(0.005));
  }
  CHECK(output_of(subject, {.training = false}) == subject.inputs[0]);
}

}  // namespace
}  // namespace netkiln::test
