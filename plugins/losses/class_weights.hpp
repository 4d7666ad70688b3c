#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <netkiln/loss.hpp>
#include <numeric>
#include <vector>

namespace netkiln {

/// A loss in which a row counts as much as its class.
struct ClassWeightedLoss : Loss {
  OrWord<std::vector<float>> class_weights;

  template <class T>
  static void describe_class_weights(Spec<T>& spec) {
    spec.option("class_weights", &T::class_weights,
                "How much a row of each class counts, in the order of the classes. With "
                "`balanced`, each class counts the same in all, however few its training rows.")
        .above(0)
        .or_word("balanced");
  }

  double weight(ConstTensor targets) const override {
    if (weights_.empty()) {
      return Loss::weight(targets);
    }
    double total = 0;
    for (const float label : targets.all()) {
      total += weight_of(static_cast<Index>(label));
    }
    return total;
  }

 protected:
  float weight_of(Index label) const { return weights_.empty() ? 1 : weights_[label]; }

  void settle_class_weights(const Targets& targets) {
    const bool is_balanced = !class_weights.word.empty();
    if (targets.kind != TargetKind::classes && (is_balanced || !class_weights.value.empty())) {
      throw InputError::in_option("class_weights",
                                  "'class_weights' is for one class a row, not for several targets",
                                  "give each target a head of its own");
    }
    weights_ = is_balanced ? balanced(targets.class_rows) : class_weights.value;
    if (!weights_.empty() && std::ssize(weights_) != targets.class_count()) {
      throw InputError::in_option(
          "class_weights",
          fmt::format("the targets have {} classes, but 'class_weights' lists {}",
                      targets.class_count(), weights_.size()),
          fmt::format("give one weight for each class, from '{}' to '{}', or write 'balanced'",
                      targets.classes.front(), targets.classes.back()));
    }
  }

 private:
  /// As in scikit-learn. A class with no training rows gets 1.
  static std::vector<float> balanced(const std::vector<double>& rows) {
    if (rows.empty()) {
      throw InputError::in_option("class_weights",
                                  "'balanced' needs the count of each class's training rows, and "
                                  "these targets have none",
                                  "list a weight for each class, or leave the option out");
    }
    const double even = std::accumulate(rows.begin(), rows.end(), 0.0) /
                        static_cast<double>(std::ssize(rows) - std::ranges::count(rows, 0.0));
    std::vector<float> weights(rows.size());
    std::ranges::transform(rows, weights.begin(), [even](double own) {
      return own > 0 ? static_cast<float>(even / own) : 1.0F;
    });
    return weights;
  }

  std::vector<float> weights_;
};

}  // namespace netkiln
