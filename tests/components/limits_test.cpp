#include <cmath>
#include <netkiln/vector_math.hpp>

#include "config/experiment.hpp"
#include "support/catch.hpp"
#include "support/components.hpp"

using namespace netkiln;
using namespace netkiln::test;

namespace {

Targets class_targets(const std::vector<std::string>& classes) {
  return {TargetKind::classes, 1, classes};
}

/// The loss of one row, then its gradient.
std::vector<float> loss_of_row(const std::string& type, const std::vector<float>& outputs,
                               float target) {
  const auto loss = choose<Loss>(type).make();
  const Index width = std::ssize(outputs);
  loss->setup(loss->reads(1) == TargetKind::numbers
                  ? Targets{}
                  : class_targets(std::vector<std::string>(std::max<Index>(width, 2))));
  std::vector<float> result(1 + width);
  result[0] = static_cast<float>(
      loss->evaluate({{outputs.data(), 1, width}, {&target, 1, 1}, {&result[1], 1, width}}));
  return result;
}

}  // namespace

TEST_CASE("a loss says why the targets do not suit it") {
  for (const char* type :
       {"softmax_cross_entropy", "sigmoid_cross_entropy", "hinge", "perceptron"}) {
    CHECK_THROWS_WITH(choose<Loss>(type).make()->setup(class_targets({"cat"})),
                      has_text("only one class, 'cat'"));
  }
  const Targets three = class_targets({"a", "b", "c"});
  for (const char* type : {"sigmoid_cross_entropy", "perceptron"}) {
    CHECK_THROWS_WITH(choose<Loss>(type).make()->setup(three),
                      has_text("targets have 3") && has_text("softmax_cross_entropy"));
  }
  CHECK_THROWS_WITH(
      choose<Loss>("{type: softmax_cross_entropy, class_weights: [1, 2]}").make()->setup(three),
      has_text("3 classes") && has_text("lists 2"));
}

TEST_CASE("options that contradict each other are refused") {
  CHECK_THROWS_WITH(choose<Optimizer>("{type: sgd, nesterov: true}").make(), has_text("momentum"));
  CHECK_THROWS_WITH(choose<Initializer>("{type: uniform, low: 2}").make(),
                    has_text("above 'high'"));
  CHECK_THROWS_WITH(choose<Transform>("{type: random_erase, min_area: 0.5}").make(),
                    has_text("above 'max_area'"));
  CHECK_THROWS_WITH(choose<Metric>("top_k_accuracy").make()->setup(class_targets({"a", "b"})),
                    has_text("only 2 classes"));
}

TEST_CASE("cross-entropies are exact for huge scores") {
  using Row = std::vector<float>;
  CHECK(loss_of_row("softmax_cross_entropy", {1e4F, -1e4F, 0}, 1) == Row{2e4F, 1, -1, 0});
  CHECK(loss_of_row("softmax_cross_entropy", {1e30F, -1e30F}, 0) == Row{0, 0, 0});
  CHECK(loss_of_row("sigmoid_cross_entropy", {-1e4F}, 1) == Row{1e4F, -1});
  CHECK(loss_of_row("sigmoid_cross_entropy", {1e4F}, 1) == Row{0, 0});
}

TEST_CASE("no loss hides an output that is not a number") {
  for (const std::string& type : builtins()->names(Kind::loss)) {
    if (type == "formula") {
      continue;  // It computes what its user writes.
    }
    INFO(type);
    const std::vector<float> outputs(type == "softmax_cross_entropy" ? 2 : 1, NAN);
    CHECK(std::isnan(loss_of_row(type, outputs, 1)[0]));
  }
  CHECK(std::isnan(loss_of_row("hinge", {0, NAN, 0}, 0)[0]));
  CHECK(std::isnan(loss_of_row("softmax_cross_entropy", {0, NAN, 0}, 0)[0]));
}

TEST_CASE("the perceptron counts a score of zero as a mistake") {
  CHECK(loss_of_row("perceptron", {0}, 0)[1] == 1);
  CHECK(loss_of_row("perceptron", {0}, 1)[1] == -1);
  CHECK(loss_of_row("perceptron", {0.01F}, 1)[1] == 0);
}

TEST_CASE("a metric of no rows is undefined, and so is the auc of one class") {
  for (const std::string& type : builtins()->names(Kind::metric)) {
    INFO(type);
    CHECK(std::isnan(choose<Metric>(type).make()->result({})));
  }
  const std::vector<float> scores{0, 1, 0, 2};
  const std::vector<float> labels{1, 1};
  const auto auc = choose<Metric>("auc").make();
  Metric::Tally tally;
  auc->add({{scores.data(), 2, 2}, {labels.data(), 2, 1}}, tally);
  CHECK(std::isnan(auc->result(tally)));
}

TEST_CASE("every schedule gives a usable rate in runs of any length") {
  for (const std::string& type : builtins()->names(Kind::schedule)) {
    const auto schedule = choose<Schedule>(type).make();
    for (Index length = 1; length <= 12; ++length) {
      for (Index step = 0; step < length; ++step) {
        CAPTURE(type, length, step);
        const double rate = schedule->rate({step, length, 1, 0.5}, {});
        CHECK((rate > 0 && rate <= 0.5));
      }
    }
    const bool reads_length =
        schedule->rate({9, 10, 1, 0.5}, {}) != schedule->rate({9, 20, 1, 0.5}, {});
    CHECK(schedule->depends_on_length() == reads_length);
  }
}

TEST_CASE("vector_exp is within its stated error") {
  double worst = 0;
  for (int i = -87'000; i <= 88'000; ++i) {
    const float x = static_cast<float>(i) / 1000;
    worst = std::max(worst, std::abs(vector_exp(x) / std::exp(static_cast<double>(x)) - 1));
  }
  CHECK(worst < 4e-7);
  CHECK(vector_exp(-INFINITY) == 0);
}

TEST_CASE("sum_over adds each term once") {
  const Index count = GENERATE(0, 1, 8, 13, 300);
  CHECK(sum_over(count, [](Index i) { return static_cast<float>(i + 1); }) ==
        static_cast<double>(count * (count + 1)) / 2);
}
