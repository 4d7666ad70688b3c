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
    const auto at_least = [](const LongArray<double>& keys, double key) {
      return static_cast<double>(keys.end() - std::lower_bound(keys.begin(), keys.end(), key));
    };
    double total = 0;
    for (const double key : ranking.own) {
      const double right = at_least(ranking.own, key);
      total += right / (right + at_least(ranking.others, key));
    }
    return ranking.own.empty() ? undefined : total / static_cast<double>(ranking.own.size());
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(metrics_average_precision, registry) {
  registry.add<netkiln::AveragePrecisionMetric>("average_precision");
}
