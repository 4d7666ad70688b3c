#include <fmt/format.h>

#include <algorithm>
#include <netkiln/expansion.hpp>

namespace netkiln {
namespace {

struct QuantileLoss : FormulaLoss {
  std::vector<double> quantiles{0.1, 0.9};

  static void describe(Spec<QuantileLoss>& spec) {
    spec.summary(
        "Twice the pinball loss, as a mean over the median and the quantiles. The outputs are each "
        "target's median, which is its prediction, and then the same for each quantile.");
    spec.option("quantiles", &QuantileLoss::quantiles,
                "Levels between 0 and 1, in rising order. `predict` calls 0.1 `q10`.");
  }

  void validate() const override {
    constexpr std::size_t most_levels = 99;
    const bool rise =
        std::ranges::adjacent_find(quantiles, std::greater_equal()) == quantiles.end();
    if (!rise || quantiles.size() > most_levels ||
        !std::ranges::all_of(quantiles,
                             [](double level) { return level >= 1e-6 && level <= 1 - 1e-6; })) {
      throw InputError::in_option("quantiles",
                                  "the quantiles must be up to 99 rising levels between 0 and 1",
                                  "write them as in [0.1, 0.9]");
    }
  }

  Value formula() const override {
    std::string levels = "0.5";
    for (const double level : quantiles) {
      levels += fmt::format(", {}", level);
    }
    return Value::of_text(
        fmt::format("levels = tensor([{0}])[:, None]\n"
                    "errors = target.reshape(target.size(0), -1, 1, {2}) - "
                    "output.reshape(output.size(0), -1, {1}, {2})\n"
                    "return 2 * maximum(levels * errors, (levels - 1) * errors)",
                    levels, quantiles.size() + 1, width_));
  }

  std::vector<double> quantile_levels() const override { return quantiles; }
  TargetKind reads(Index /*width*/) const override { return TargetKind::numbers; }
  Index setup(const Targets& targets) override {
    width_ = targets.width;
    return width_ * (1 + std::ssize(quantiles));
  }

 private:
  Index width_ = 1;
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(losses_quantile, registry) { registry.add<netkiln::QuantileLoss>("quantile"); }
