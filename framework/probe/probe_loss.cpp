#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "probe/cases.hpp"
#include "probe/finite_difference.hpp"
#include "probe/subject.hpp"

namespace netkiln {
namespace probe {
namespace {

constexpr Index loss_rows = 7;
constexpr Index penalized_outputs = 6;

class LossCheck {
 public:
  /// Throws InputError if the loss does not take such targets.
  LossCheck(const Choice<Loss>& choice, const Targets& targets)
      : loss_(choice.make()), target_width_(targets.width) {
    if (loss_->needs_target() && loss_->reads(targets.width) != targets.kind) {
      throw InputError("it reads its targets the other way");
    }
    width_ = loss_->setup(loss_->needs_target() ? targets : Targets{.width = penalized_outputs});
    width_ = loss_->needs_target() ? width_ : penalized_outputs;
    if (width_ < 1) {
      throw Finding("setup must return how many outputs a row needs, which is at least 1");
    }
    outputs_ = random_values(loss_rows * width_, "outputs");
    targets_.resize(loss_rows * targets.width);
    // Numbers between 0 and 1 suit a loss that reads them as probabilities too.
    Random(0, "probe targets").fill_uniform(0, targets_);
    for (Index row = 0; row < loss_rows && targets.kind == TargetKind::classes; ++row) {
      targets_[row] = static_cast<float>(row % targets.class_count());
    }
  }

  void run(Index samples) {
    if (!std::isfinite(evaluate(loss_rows).losses[0])) {
      std::ranges::transform(outputs_, outputs_.begin(),
                             [](float x) { return 0.5F + 0.4F * std::tanh(x); });
    }
    const Evaluated whole = evaluate(loss_rows);
    expect_set(whole.gradient);
    if (!all_finite(whole.losses)) {
      throw InputError("the loss is not finite, even for outputs between 0 and 1");
    }
    if (!all_finite(whole.gradient.values)) {
      throw Finding("the gradient is not finite");
    }
    expect_alike(whole, evaluate(loss_rows), Match::exact, "a second run gives another answer");
    expect_alike(
        whole, evaluate(1), Match::close,
        "the answer depends on how the batch is split (return the rows' sum, not their mean)");
    expect_alike(whole, evaluate(loss_rows, 0.25F), Match::close,
                 "pass.scale must multiply the gradient, and nothing else");
    const Objective objective{[this] { return evaluate(1).losses; }, Values(loss_rows, 1)};
    expect_derivative(objective, outputs_, whole.gradient, samples);
  }

 private:
  struct Evaluated {
    /// Each call's loss.
    Values losses;
    double weight;
    /// Divided by the scale.
    Labelled gradient;
  };

  Evaluated evaluate(Index rows_per_call, float scale = 1) const {
    Guarded gradient(std::ssize(outputs_), junk);
    const LossPass all{{outputs_.data(), loss_rows, width_},
                       {targets_.data(), loss_rows, target_width_},
                       {gradient.all().data(), loss_rows, width_}};
    Values sums;
    double weight = 0;
    for (Index first = 0; first < loss_rows; first += rows_per_call) {
      const ConstTensor targets = all.targets.slice(first, rows_per_call);
      sums.push_back(
          static_cast<float>(loss_->evaluate({all.outputs.slice(first, rows_per_call), targets,
                                              all.gradient.slice(first, rows_per_call), scale})));
      weight += loss_->weight(targets);
    }
    if (!gradient.intact()) {
      throw Finding("it writes outside the gradient");
    }
    for (float& value : gradient.all()) {
      value /= scale;
    }
    return {sums, weight, {"the gradient of the outputs", {width_}, gradient.values()}};
  }

  static void expect_alike(const Evaluated& whole, const Evaluated& other, Match match,
                           const std::string& fault) {
    const double rounding = match == Match::exact ? 0 : 1e-4;
    const auto compare = [&](const std::string& name, double expected, double found) {
      if (!(std::abs(found - expected) <= rounding * (std::abs(expected) + 0.1))) {
        throw Finding(
            fmt::format("{}: {} is {:.7g} instead of {:.7g}", fault, name, found, expected));
      }
    };
    compare("the loss", whole.losses[0],
            std::accumulate(other.losses.begin(), other.losses.end(), 0.0));
    compare("the rows' weight", whole.weight, other.weight);
    expect_same(whole.gradient, other.gradient.values, match, fault);
  }

  std::unique_ptr<Loss> loss_;
  Index target_width_;
  Index width_ = 0;
  Values outputs_;
  Values targets_;
};

Targets class_targets(Index count) {
  Targets targets{.kind = TargetKind::classes};
  for (Index number = 0; number < count; ++number) {
    targets.classes.push_back(std::to_string(number));
  }
  return targets;
}

}  // namespace
}  // namespace probe

ProbeReport probe_loss(const Choice<Loss>& loss, const ProbeOptions& options) {
  const bool is_penalty = !loss.make()->needs_target();
  std::vector<probe::Case> cases;
  const auto add = [&](std::string name, const Targets& targets) {
    cases.push_back({std::move(name), [&loss, &options, targets] {
                       probe::LossCheck(loss, targets).run(options.quick ? 24 : 80);
                     }});
  };
  if (is_penalty) {
    add("no target", {.width = 0});
    return probe::run_cases(cases, options);
  }
  for (const Index count : {3, 2, 10}) {
    add(fmt::format("{} classes", count), probe::class_targets(count));
  }
  add("3 numbers a row", {.width = 3});
  add("1 number a row", {.width = 1});
  return probe::run_cases(cases, options);
}

}  // namespace netkiln
