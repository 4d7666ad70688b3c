#include <netkiln/entity_tags.hpp>

#include "class_metric.hpp"

namespace netkiln {
namespace {

struct EntityF1Metric : SequenceMetric {
  /// The tally: the entities that are right, predicted and true; the weight of one that both have
  /// had alike so far; and the last word's tags, each from 1, and its place.
  enum : std::size_t { right, predicted, real, open, last_truth, last_guess, last_place, entries };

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
    tags_.emplace(tags_.begin(), "O");
    has_subwords = targets.has_subwords;
  }

  void add(const Predictions& predictions, Tally& tally) const override {
    tally.resize(entries);
    for (Index row = 0; row < predictions.rows(); ++row) {
      const bool is_first = starts_sequence(predictions, row, tally[last_place]);
      const auto goes_on = [&](Index tag, double& last) {
        const auto before = static_cast<Index>(std::exchange(last, static_cast<double>(tag)));
        return !is_first && tags_[tag].continues(tags_[before]);
      };
      const Index true_tag = 1 + predictions.true_class(row);
      const Index guessed_tag = 1 + predictions.predicted_class(row);
      const EntityTag& truth = tags_[true_tag];
      const EntityTag& guess = tags_[guessed_tag];
      const bool truth_goes_on = goes_on(true_tag, tally[last_truth]);
      const bool guess_goes_on = goes_on(guessed_tag, tally[last_guess]);
      const double weight = predictions.weight(row);
      if (!truth_goes_on && !guess_goes_on) {
        tally[right] += tally[open];
        tally[open] =
            truth.is_inside() && guess.is_inside() && truth.type == guess.type ? weight : 0;
      } else if (truth_goes_on != guess_goes_on) {
        tally[open] = 0;
      }
      tally[predicted] += guess.is_inside() && !guess_goes_on ? weight : 0;
      tally[real] += truth.is_inside() && !truth_goes_on ? weight : 0;
    }
  }

  double result(const Tally& tally) const override {
    if (tally.empty()) {
      return undefined;
    }
    const double hits = tally[right] + (tally.size() > open ? tally[open] : 0);
    return hits > 0 ? 2 * hits / (tally[predicted] + tally[real]) : 0;
  }

 private:
  std::vector<EntityTag> tags_;
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(metrics_entity_f1, registry) { registry.add<netkiln::EntityF1Metric>("entity_f1"); }
