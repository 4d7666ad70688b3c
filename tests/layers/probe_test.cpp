#include "probe/probe.hpp"

#include <cmath>
#include <netkiln/elementwise.hpp>

#include "support/catch.hpp"
#include "support/components.hpp"

namespace netkiln::test {
namespace {

/// y = weight × x², with one mistake of the test's choosing.
struct FaultyLayer : Layer {
  std::string fault;
  mutable float calls = 0;

  static void describe(Spec<FaultyLayer>& spec) { spec.option("fault", &FaultyLayer::fault, ""); }

  Shape setup(LayerSetup& setup) override {
    setup.parameters = {{.name = "weight", .shape = {setup.input().size()}, .value = 1}};
    if (fault == "undeclared") {
      setup.parameters[0].initializer = Choice<Initializer>{"normal"};
    }
    setup.backward_reads_input = fault != "reads_input";
    setup.in_place = fault == "in_place";
    setup.is_view = fault == "view";
    return setup.input();
  }

  float error(const std::string& name, float size) const { return fault == name ? size : 0; }

  void forward(const Pass& pass) const override {
    const ConstTensor x = pass.input();
    const float shift = error("state", ++calls) + error("split", static_cast<float>(pass.rows));
    for (Index i = fault == "unset" ? 1 : 0; i < x.size(); ++i) {
      pass.output[i] = pass.parameters[0][i % x.width] * x[i] * x[i] + shift;
    }
    if (fault == "overrun") {
      pass.output[x.size()] = 0;
    }
    pass.parameters[0][0] += error("writes", 1);
  }

  void backward(const Pass& pass) const override {
    const ConstTensor x = pass.input();
    const ConstTensor dy = pass.output_gradient;
    for (Index i = 0; i < x.size(); ++i) {
      const float slope = 2 * pass.parameters[0][i % x.width] * x[i] * (1 + error("input", 0.05F));
      pass.input_gradient()[i] = dy[i] * slope + (fault == "adds" ? pass.input_gradient()[i] : 0);
      pass.parameter_gradients[0][i % x.width] +=
          dy[i] * x[i] * x[i] * (1 - error("weight", 0.05F));
    }
  }
};

/// Functions that are hard on finite differences. `off` scales the derivative.
struct AwkwardFunction {
  std::string shape;
  float off = 1;

  static void describe(Spec<AwkwardFunction>& spec) {
    spec.option("shape", &AwkwardFunction::shape, "");
    spec.option("off", &AwkwardFunction::off, "");
  }

  std::pair<float, float> at(float x) const {
    if (shape == "steep") {
      return {std::sin(30 * x), 30 * std::cos(30 * x)};
    }
    if (shape == "zigzag") {
      return {std::abs(std::remainder(x, 0.2F)), std::remainder(x, 0.2F) > 0 ? 1 : -1};
    }
    if (shape == "stairs") {
      return {x + std::floor(10 * x), 1};
    }
    if (shape == "log") {
      return {std::log(x), 1 / x};
    }
    if (shape == "tiny") {
      return {1e-6F * x * x, 2e-6F * x};
    }
    return {x + 100, 1};
  }

  float value(float x) const { return at(x).first; }
  float derivative(float x) const { return at(x).second * off; }
};

struct ClipWithoutItsDerivative {
  static void describe(Spec<ClipWithoutItsDerivative>& /*spec*/) {}

  float value(float x) const { return std::min(x, 6.0F); }
  float derivative(float /*x*/) const { return 1; }
};

struct FaultyLoss : Loss {
  std::string fault;

  static void describe(Spec<FaultyLoss>& spec) { spec.option("fault", &FaultyLoss::fault, ""); }

  TargetKind reads(Index /*width*/) const override { return TargetKind::numbers; }
  Index setup(const Targets& targets) override { return targets.width; }

  double evaluate(const LossPass& pass) const override {
    double sum = 0;
    for (Index i = 0; i < pass.outputs.size(); ++i) {
      const float miss = pass.outputs[i] - pass.targets[i];
      sum += miss * miss;
      pass.gradient[i] = miss * (fault == "slope" ? 2.1F : 2) * (fault == "scale" ? 1 : pass.scale);
    }
    return fault == "mean" ? sum / static_cast<double>(pass.outputs.rows) : sum;
  }
};

const Registry& suspects() {
  static const auto registry = [] {
    auto made = std::make_unique<Registry>();
    add_builtins(*made);
    made->add<FaultyLayer>("faulty");
    made->add<AwkwardFunction>("awkward");
    made->add<ClipWithoutItsDerivative>("clip");
    made->add<FaultyLoss>("faulty");
    return made;
  }();
  return *registry;
}

ProbeReport probe_suspect(const std::string& text, const ProbeOptions& options = {}) {
  return probe_layer({yaml(text), suspects()}, options);
}

TEST_CASE("the probe passes a correct layer, and skips the inputs that it refuses") {
  const ProbeReport report = probe_suspect("{type: faulty, fault: none}");
  CHECK(report.passed());
  CHECK_THAT(report.refused.at(0), has_text("inputs 12 and 12: it takes one input"));
}

TEST_CASE("a layer may name an initializer that is none of its options") {
  CHECK(probe_suspect("{type: faulty, fault: undeclared}").passed());
  CHECK_THROWS_WITH(Choice<Initializer>{"normal"}.make(), has_text("no declared option"));
}

TEST_CASE("the probe names each kind of mistake in a layer") {
  const auto [fault, message] = GENERATE(table<std::string, std::string>({
      {"input", "the gradient of the input at row "},
      {"weight", "the gradient of parameter 'weight' at ["},
      {"unset", "the output at row 0, [0] was not set"},
      {"adds", "the gradient of the input at row 0, [0] was not set"},
      {"overrun", "writes outside the output"},
      {"writes", "changes parameter 'weight'"},
      {"state", "a second run gives another answer"},
      {"split", "depends on how the batch is split"},
      {"reads_input", "promises that backward does not read the input"},
      {"in_place", "promises in_place"},
      {"view", "promises is_view"},
  }));
  const bool quick = GENERATE(false, true);
  CAPTURE(fault, quick);
  const ProbeReport report =
      probe_suspect("{type: faulty, fault: " + fault + "}", {.quick = quick});
  REQUIRE_FALSE(report.findings.empty());
  CHECK_THAT(report.findings[0], has_text(message));
}

TEST_CASE("the probe tells a right derivative from one that is 5% off, on awkward functions") {
  const std::string shape = GENERATE("steep", "zigzag", "stairs", "log", "tiny", "offset");
  const ProbeOptions options =
      GENERATE(ProbeOptions{}, ProbeOptions{.inputs = {{{28, 28, 8}}}, .quick = true});
  CAPTURE(shape, options.quick);
  const ProbeReport right = probe_suspect("{type: awkward, shape: " + shape + "}", options);
  CAPTURE(right.findings);
  CHECK(right.passed());
  const ProbeReport wrong =
      probe_suspect("{type: awkward, off: 1.05, shape: " + shape + "}", options);
  REQUIRE_FALSE(wrong.findings.empty());
  CHECK_THAT(wrong.findings[0], has_text("but finite differences give"));
}

TEST_CASE("the probe reaches a mistake that only large inputs show") {
  CHECK_FALSE(probe_suspect("clip").findings.empty());
}

TEST_CASE("the probe names each kind of mistake in a loss") {
  const auto probe = [](const std::string& fault) {
    return probe_loss({yaml("{type: faulty, fault: " + fault + "}"), suspects()});
  };
  CHECK(probe("none").passed());
  CHECK_THAT(probe("slope").findings.at(0), has_text("but finite differences give"));
  CHECK_THAT(probe("scale").findings.at(0), has_text("pass.scale"));
  CHECK_THAT(probe("mean").findings.at(0), has_text("not their mean"));
}

}  // namespace
}  // namespace netkiln::test
