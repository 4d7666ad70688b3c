#pragma once

#include <cmath>
#include <functional>

#include "config/experiment.hpp"
#include "data/encoding.hpp"
#include "engine/model.hpp"

namespace netkiln {

struct NamedMetric {
  /// With the head's name before it.
  std::string name;
  std::unique_ptr<Metric> metric;
};

/// What is done to a trained head's class scores before anyone reads them.
struct Decision {
  std::optional<Calibration> calibration;
  /// The positive class is predicted from this probability on.
  std::optional<float> threshold;
};

/// One output of a model, with its target, its loss and its metrics. It alone knows what the
/// output's values mean. A loss or a metric sees each pixel or step that has its own target as a
/// row.
struct Head {
  enum class Meaning {
    /// There is no target, so the values are what they are.
    values,
    classes,
    numbers,
    /// Several answers from 0 to 1, each with a score of its own.
    tags
  };

  /// Room for what `decode` makes.
  struct Decoded {
    std::vector<float> average;
    std::vector<float> outputs;
    std::vector<float> targets;
    std::vector<double> exact_outputs;
    std::vector<double> exact_targets;
    std::vector<double> quantiles;
    std::vector<double> naive_errors;
  };

  /// An output that nothing judges.
  Head() = default;
  /// Throws InputError if the loss or a metric does not suit the target.
  Head(const HeadSection& section, TargetEncoding encoding);

  TargetEncoding target;
  Choice<Loss> choice;
  /// Null if nothing judges the output.
  std::unique_ptr<Loss> loss;
  /// See `loss_model` in formula_loss.hpp.
  std::shared_ptr<const Model> loss_model;
  /// If it follows a schedule, this is its last value, by which every figure is weighed.
  double weight = 1;
  /// Empty unless it does. It takes the share of the run that is done.
  std::function<double(double progress)> scheduled_weight;
  std::vector<NamedMetric> metrics;
  /// They are given the weights of the rows.
  bool weighs_metrics = true;
  Meaning meaning = Meaning::values;
  /// How many outputs the loss needs for each position.
  Index needed = 0;
  /// As the loss weighs each class. Empty if all count the same.
  std::vector<double> class_weights;
  /// What the experiment asks for, and what came of it. That is empty until training has ended.
  DecisionKeys asked;
  Decision decision;
  /// Of the ensemble that gives it so many outputs each, or 0.
  Index members = 0;

  const std::string& name() const { return target.head; }
  /// How many rows a loss or a metric sees for each row of the data.
  Index positions() const {
    return meaning == Meaning::values ? 1 : target.shape.size() / target.targets.width;
  }
  Index target_width() const { return meaning == Meaning::values ? 0 : target.shape.size(); }

  /// Whether it may predict a class that is not the likeliest.
  bool favours_classes() const { return decision.threshold || !class_weights.empty(); }
  /// Turns one row's class scores, as an Evaluator gives them, into probabilities.
  void to_probabilities(std::span<float> scores) const {
    decision.calibration ? loss->Loss::to_probabilities(scores) : loss->to_probabilities(scores);
  }

  /// A penalty is set up once its output's width is known. Throws InputError.
  void set_up_penalty(Index width) const;

  /// The sum of the weights of the positions that have a target. `has_gaps` if some may lack it.
  double total_weight(ConstTensor targets, bool has_gaps) const;
  /// Returns the sum of the losses, and sets the gradient to `scale` times its derivative.
  double score(const LossPass& rows, bool has_gaps) const;
  /// The same for what a plan has computed, which for a formula are its losses.
  double score_computed(const LossPass& rows, bool has_gaps) const;

  /// As metrics see them, with a row for each position. `targets` may be empty.
  Predictions decode(ConstTensor outputs, ConstTensor targets, Decoded& room) const;

 private:
  template <class T>
  Rows<T> by_position(Rows<T> rows) const {
    return {rows.data, rows.rows * positions(), rows.width / positions()};
  }
};

/// Calls `use(first, count)` for each stretch of rows that have their targets.
template <class Use>
void for_real_rows(ConstTensor targets, bool has_gaps, const Use& use) {
  Index first = 0;
  for (Index row = has_gaps ? 0 : targets.rows; row <= targets.rows; ++row) {
    if (row == targets.rows || std::isnan(targets(row, 0))) {
      if (row > first) {
        use(first, row - first);
      }
      first = row + 1;
    }
  }
}

}  // namespace netkiln
