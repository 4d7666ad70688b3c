#include <algorithm>
#include <netkiln/plugin.hpp>

using netkiln::Index;

// A loss on classes. With p for the true class's probability, a row costs -(1 - p)^gamma log p.
struct FocalLoss : netkiln::Loss {
  double gamma = 2;

  static void describe(netkiln::Spec<FocalLoss>& spec) {
    spec.summary("Cross-entropy of the softmax that counts easy rows for less.");
    spec.option("gamma", &FocalLoss::gamma, "0 gives plain cross-entropy.").at_least(0);
  }

  netkiln::TargetKind reads(Index /*width*/) const override { return netkiln::TargetKind::classes; }
  Index setup(const netkiln::Targets& targets) override { return targets.class_count(); }
  std::string_view applies() const override { return "softmax"; }

  double evaluate(const netkiln::LossPass& pass) const override {
    double sum = 0;
    for (Index row = 0; row < pass.outputs.rows; ++row) {
      const auto scores = pass.outputs.row(row);
      const auto label = static_cast<Index>(pass.targets[row]);
      const double log_total = log_sum_exp(scores);
      const double log_p = scores[label] - log_total;
      const double miss = -netkiln::portable::expm1(log_p);
      const double focus = netkiln::portable::pow(miss, gamma);
      sum -= focus * log_p;
      // The derivative by log p. As p nears 1, log p / miss nears -1.
      const double slope = focus * (gamma * (1 - miss) * (miss > 0 ? log_p / miss : -1) - 1);
      for (Index i = 0; i < pass.outputs.width; ++i) {
        const double share = (i == label ? 1 : 0) - netkiln::portable::exp(scores[i] - log_total);
        pass.gradient(row, i) = static_cast<float>(pass.scale * slope * share);
      }
    }
    return sum;
  }

  static double log_sum_exp(std::span<const float> scores) {
    const double highest = *std::max_element(scores.begin(), scores.end());
    double total = 0;
    for (const float score : scores) {
      total += netkiln::portable::exp(score - highest);
    }
    return highest + netkiln::portable::log(total);
  }
};

NETKILN_PLUGIN(registry) { registry.add<FocalLoss>("focal"); }
