#pragma once

#include <algorithm>
#include <limits>
#include <netkiln/metric.hpp>
#include <utility>

namespace netkiln {

/// A metric of class scores, where higher is better.
struct ClassMetric : Metric {
  TargetKind needs() const override {
    return has_labels ? TargetKind::numbers : TargetKind::classes;
  }
  bool higher_is_better() const override { return true; }
  bool weighs_rows() const override { return true; }

 protected:
  static constexpr double undefined = std::numeric_limits<double>::quiet_NaN();

  static bool is_yes(float probability) { return probability > 0.5F; }

  /// A metric that can measure several yes-or-no answers a row sets this if it is given such.
  bool has_labels = false;
};

/// A metric of whole sequences, whose steps may reach `add` in any number of calls.
struct SequenceMetric : ClassMetric {
 protected:
  /// A step that has no target ends a sequence, unless the steps are parts of words. `last` is the
  /// place in its batch of the step before, which the tally keeps.
  bool starts_sequence(const Predictions& predictions, Index row, double& last) const {
    const Index place = predictions.offset + row;
    const auto before = static_cast<Index>(std::exchange(last, static_cast<double>(place)));
    return has_subwords ? predictions.position(row) <= before % predictions.positions
                        : predictions.position(row) == 0 || place != before + 1;
  }

  bool has_subwords = false;
};

/// The share of rows that pass a test.
struct HitRateMetric : ClassMetric {
  double result(const Tally& tally) const override {
    return tally.empty() ? undefined : tally[0] / tally[1];
  }

 protected:
  template <class Test>
  static void count_hits(const Predictions& predictions, Tally& tally, Test is_hit) {
    tally.resize(2);
    for (Index row = 0; row < predictions.rows(); ++row) {
      const double weight = predictions.weight(row);
      tally[0] += is_hit(row) ? weight : 0;
      tally[1] += weight;
    }
  }
};

/// A figure of one class. With two classes it is the positive one's, and with more a mean.
struct OneClassMetric : ClassMetric {
  std::string positive;

  template <class T>
  static void describe_positive(Spec<T>& spec) {
    spec.option("positive", &T::positive,
                "The one class to measure, in place of the experiment's `positive` or the mean.");
  }

  void setup(const Targets& targets) override {
    measured_ = targets.class_count() == 2 && !has_labels ? targets.positive : -1;
    if (!positive.empty()) {
      measured_ = std::ranges::find(targets.classes, positive) - targets.classes.begin();
      if (measured_ == targets.class_count()) {
        throw InputError::in_option("positive", "there is no class '" + positive + "'",
                                    suggest(positive, targets.classes));
      }
    }
  }

  Index measured_class() const override { return has_labels ? -1 : measured_; }

 protected:
  Index measured() const { return measured_; }

 private:
  Index measured_ = -1;
};

/// A ratio of one class's counts. The mean is over the classes that occur, as a label or as a
/// prediction.
struct PerClassMetric : OneClassMetric {
  struct Counts {
    double correct;
    double predicted;
    double actual;
  };

  virtual double of_class(const Counts& counts) const = 0;

  void setup(const Targets& targets) override {
    has_labels = targets.kind == TargetKind::numbers;
    OneClassMetric::setup(targets);
  }

  void add(const Predictions& predictions, Tally& tally) const override {
    tally.resize(3 * predictions.outputs.width);
    if (has_labels) {
      add_labels(predictions, tally);
      return;
    }
    for (Index row = 0; row < predictions.rows(); ++row) {
      const Index predicted = predictions.predicted_class(row);
      const Index actual = predictions.true_class(row);
      const double weight = predictions.weight(row);
      tally[3 * actual] += predicted == actual ? weight : 0;
      tally[3 * predicted + 1] += weight;
      tally[3 * actual + 2] += weight;
    }
  }

  double result(const Tally& tally) const override {
    const auto counts_of = [&tally](Index label) {
      return Counts{tally[3 * label], tally[3 * label + 1], tally[3 * label + 2]};
    };
    // Every one of these ratios is 0 without a correct row, which also settles 0/0.
    const auto score = [this](const Counts& counts) {
      return counts.correct > 0 ? of_class(counts) : 0;
    };
    const Index classes = std::ssize(tally) / 3;
    if (measured() >= 0 && classes > 0) {
      return score(counts_of(measured()));
    }
    double total = 0;
    double occurring = 0;
    for (Index label = 0; label < classes; ++label) {
      const Counts counts = counts_of(label);
      total += score(counts);
      occurring += counts.predicted + counts.actual > 0 ? 1 : 0;
    }
    return occurring > 0 ? total / occurring : undefined;
  }

 private:
  static void add_labels(const Predictions& predictions, Tally& tally) {
    for (Index row = 0; row < predictions.rows(); ++row) {
      const double weight = predictions.weight(row);
      for (Index label = 0; label < predictions.outputs.width; ++label) {
        const bool is_predicted = is_yes(predictions.outputs(row, label));
        const bool is_actual = is_yes(predictions.targets(row, label));
        tally[3 * label] += is_predicted && is_actual ? weight : 0;
        tally[3 * label + 1] += is_predicted ? weight : 0;
        tally[3 * label + 2] += is_actual ? weight : 0;
      }
    }
  }
};

}  // namespace netkiln
