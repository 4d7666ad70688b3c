#include <netkiln/entity_tags.hpp>

#include "class_metric.hpp"

namespace netkiln {
namespace {

/// The tally is the entities that are right, predicted and true.
struct EntityF1Metric : ClassMetric {
  static void describe(Spec<EntityF1Metric>& spec) {
    spec.summary(
        "F1 over whole entities, for tags such as B-PER, I-PER and O. One is right if its type and "
        "both of its ends are, as seqeval and CoNLL-2003 count. E- and S- tags are read too, as "
        "are L- and U-.");
  }

  void setup(const Targets& targets) override {
    if (!has_entity_tags(targets.classes)) {
      throw InputError("the classes are not tags of entities, such as B-PER, I-PER and O",
                       "use 'f1' or 'accuracy'");
    }
    tags_ = std::vector<EntityTag>(targets.classes.begin(), targets.classes.end());
  }

  /// A call has whole sentences, or the stretches between tokens that lack a tag.
  void add(const Predictions& predictions, Tally& tally) const override {
    tally.resize(3);
    const EntityTag outside("O");
    const EntityTag* last_truth = &outside;
    const EntityTag* last_guess = &outside;
    // The weight of an entity that both have had alike so far.
    double open = 0;
    for (Index row = 0; row < predictions.rows(); ++row) {
      const EntityTag& truth = tags_[predictions.true_class(row)];
      const EntityTag& guess = tags_[predictions.predicted_class(row)];
      const bool is_first = predictions.position(row) == 0;
      const bool truth_goes_on = !is_first && truth.continues(*last_truth);
      const bool guess_goes_on = !is_first && guess.continues(*last_guess);
      const double weight = predictions.weight(row);
      if (!truth_goes_on && !guess_goes_on) {
        tally[0] += open;
        open = truth.is_inside() && guess.is_inside() && truth.type == guess.type ? weight : 0;
      } else if (truth_goes_on != guess_goes_on) {
        open = 0;
      }
      tally[1] += guess.is_inside() && !guess_goes_on ? weight : 0;
      tally[2] += truth.is_inside() && !truth_goes_on ? weight : 0;
      last_truth = &truth;
      last_guess = &guess;
    }
    tally[0] += open;
  }

  double result(const Tally& tally) const override {
    if (tally.empty()) {
      return undefined;
    }
    return tally[0] > 0 ? 2 * tally[0] / (tally[1] + tally[2]) : 0;
  }

 private:
  std::vector<EntityTag> tags_;
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(metrics_entity_f1, registry) { registry.add<netkiln::EntityF1Metric>("entity_f1"); }
