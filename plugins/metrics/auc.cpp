#include "class_metric.hpp"
#include "ranking.hpp"

namespace netkiln {
namespace {

struct AucMetric : ClassMetric {
  static void describe(Spec<AucMetric>& spec) {
    spec.summary(
        "The exact area under the ROC curve. With more than two classes, the mean over those that "
        "occur of each one's softmax probability against the rest.");
  }

  void add(const Predictions& predictions, Tally& tally) const override {
    add_ranking_keys(predictions, tally);
  }

  double result(const Tally& tally) const override {
    return figure_of_rankings(tally, ranked_classes(tally) == 2 ? 1 : -1, area);
  }

 private:
  /// The share of pairs in which the class's own row has the higher key; a tie counts half.
  static double area(const ClassRanking& ranking) {
    const auto& [own, others] = ranking;
    if (own.rows().empty() || others.rows().empty()) {
      return undefined;
    }
    double wins = 0;
    for (const RankedRows::Row& row : own.rows()) {
      const double losses = (others.weight_from(row.key) + others.weight_above(row.key)) / 2;
      wins += row.weight * (others.weight() - losses);
    }
    return wins / (own.weight() * others.weight());
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(metrics_auc, registry) { registry.add<netkiln::AucMetric>("auc"); }
