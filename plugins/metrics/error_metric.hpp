#pragma once

#include <limits>
#include <netkiln/metric.hpp>
#include <netkiln/vector_math.hpp>

namespace netkiln {

/// A figure of each target's mean error term, averaged over the targets.
/// The tally is the weight of the rows, then each target's sum.
struct ErrorMetric : Metric {
  TargetKind needs() const override { return TargetKind::numbers; }
  bool higher_is_better() const override { return false; }
  bool weighs_rows() const override { return true; }

  virtual double of_mean(double mean) const { return mean; }

  double result(const Tally& tally) const override {
    if (tally.empty()) {
      return std::numeric_limits<double>::quiet_NaN();
    }
    double total = 0;
    for (std::size_t column = 1; column < tally.size(); ++column) {
      total += of_mean(tally[column] / tally[0]);
    }
    return total / static_cast<double>(tally.size() - 1);
  }

 protected:
  template <class Term>
  static void add_errors(const Predictions& predictions, Tally& tally, Term term) {
    const Index width = predictions.outputs.width;
    tally.resize(1 + width);
    predictions.visit([&](auto outputs, auto targets) {
      const auto term_at = [term, outputs, targets](Index i) {
        return term(static_cast<double>(outputs[i]) - targets[i]);
      };
      if (width == 1 && predictions.weights.empty()) {
        tally[0] += static_cast<double>(predictions.rows());
        tally[1] += sum_over(predictions.rows(), term_at);
        return;
      }
      for (Index row = 0; row < predictions.rows(); ++row) {
        const double weight = predictions.weight(row);
        tally[0] += weight;
        for_each_index(width,
                       [term_at, weight, sums = &tally[1], first = row * width](Index column) {
                         sums[column] += weight * term_at(first + column);
                       });
      }
    });
  }
};

}  // namespace netkiln
