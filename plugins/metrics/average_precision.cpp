#include "class_metric.hpp"
#include "ranking.hpp"

namespace netkiln {
namespace {

struct AveragePrecisionMetric : OneClassMetric {
  static void describe(Spec<AveragePrecisionMetric>& spec) {
    spec.summary(
        "The mean precision at the threshold of each of a class's rows, which is the area under "
        "its precision-recall steps: the mean over the classes that occur, or the positive "
        "class's when there are two.");
    describe_positive(spec);
  }

  void add(const Predictions& predictions, Tally& tally) const override {
    add_ranking_keys(predictions, tally);
  }

  double result(const Tally& tally) const override {
    return figure_of_rankings(tally, measured_class(), mean_precision);
  }

 private:
  static double mean_precision(const ClassRanking& ranking) {
    const auto& [own, others] = ranking;
    double total = 0;
    for (const RankedRows::Row& row : own.rows()) {
      const double right = own.weight_from(row.key);
      total += row.weight * right / (right + others.weight_from(row.key));
    }
    return own.rows().empty() ? undefined : total / own.weight();
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(metrics_average_precision, registry) {
  registry.add<netkiln::AveragePrecisionMetric>("average_precision");
}
