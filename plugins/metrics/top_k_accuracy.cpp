#include <fmt/format.h>

#include "class_metric.hpp"

namespace netkiln {
namespace {

struct TopKAccuracy : HitRateMetric {
  Index k = 5;

  static void describe(Spec<TopKAccuracy>& spec) {
    spec.summary("The fraction of rows whose true class is among the k highest scores.");
    spec.option("k", &TopKAccuracy::k, "How many guesses a row has.").at_least(1);
  }

  void setup(const Targets& targets) override {
    if (k > targets.class_count()) {
      throw InputError::in_option(
          "k",
          fmt::format("'k' is {}, but the targets have only {} classes", k, targets.class_count()),
          fmt::format("set 'k' below {}, or use 'accuracy'", targets.class_count()));
    }
  }

  void add(const Predictions& predictions, Tally& tally) const override {
    count_hits(predictions, tally, [&](Index row) {
      const std::span<const float> scores = predictions.outputs.row(row);
      const Index label = predictions.true_class(row);
      // Of equal scores the later class ranks higher, as in scikit-learn.
      Index ahead = 0;
      for (Index rival = 0; rival < std::ssize(scores); ++rival) {
        ahead += static_cast<Index>(rival > label ? scores[rival] >= scores[label]
                                                  : scores[rival] > scores[label]);
      }
      return ahead < k;
    });
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(metrics_top_k_accuracy, registry) {
  registry.add<netkiln::TopKAccuracy>("top_k_accuracy");
}
