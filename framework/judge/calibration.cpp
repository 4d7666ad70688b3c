#include "judge/calibration.hpp"

#include <algorithm>
#include <cmath>
#include <netkiln/portable.hpp>
#include <numeric>

namespace netkiln {
namespace {

/// Each class's shift, and last the scale.
using CalibrationPoint = std::vector<double>;

double inner(std::span<const double> one, std::span<const double> other) {
  return std::inner_product(one.begin(), one.end(), other.begin(), 0.0);
}

CalibrationPoint moved(CalibrationPoint point, double distance, const CalibrationPoint& direction) {
  for (std::size_t i = 0; i < point.size(); ++i) {
    point[i] += distance * direction[i];
  }
  return point;
}

/// Minimizes the cross-entropy, which is convex, by Newton's method.
class CalibrationFit {
 public:
  CalibrationFit(const ScoredRows& rows, std::span<const double> class_weights)
      : rows_(rows),
        classes_(rows.classes),
        scores_(rows.scores.begin(), rows.scores.end()),
        probabilities_(scores_.size()),
        weights_(rows.weights.begin(), rows.weights.end()),
        doubts_(classes_),
        expected_(classes_ + 1),
        // A shift that few rows speak for stays near the one that undoes its class's weight.
        pull_(classes_ > 2 ? 1 : 1e-6) {
    standardize_scores();
    normalize_weights();
    for (Index label = 0; label < std::ssize(class_weights); ++label) {
      expected_[label] = class_weights[label] > 0 ? -portable::log(class_weights[label]) : 0;
    }
  }

  Calibration fit() && {
    // Scores that say nothing, or the opposite, keep their order and count for little.
    constexpr double least_scale = 0.01;
    CalibrationPoint point = expected_;
    point.back() = std::min(spread_, 1.0);
    descend(point);
    if (point.back() < least_scale) {
      point.back() = least_scale;
      holds_scale_ = true;
      descend(point);
    }
    Calibration calibration{static_cast<float>(point.back() / spread_)};
    for (Index label = 0; label < classes_; ++label) {
      calibration.shifts.push_back(static_cast<float>(point[label] - point[0]));
    }
    return calibration;
  }

 private:
  /// What all of a row's scores share changes no probability.
  void standardize_scores() {
    for (auto first = scores_.begin(); first != scores_.end(); first += classes_) {
      const double mean =
          std::accumulate(first, first + classes_, 0.0) / static_cast<double>(classes_);
      std::for_each(first, first + classes_, [mean](double& score) { score -= mean; });
    }
    spread_ =
        std::max(std::sqrt(inner(scores_, scores_) / static_cast<double>(scores_.size())), 1e-6);
    std::ranges::for_each(scores_, [this](double& score) { score /= spread_; });
  }

  /// As Platt did, it doubts about two labels in all, so that rows without a mistake do not make it
  /// certain.
  void normalize_weights() {
    double counting = 0;
    for (Index row = 0; row < rows_.rows(); ++row) {
      doubts_[static_cast<Index>(rows_.labels[row])] += weights_[row] > 0 ? 1 : 0;
      counting += weights_[row] > 0 ? 1 : 0;
    }
    for (double& count : doubts_) {
      count = 2 / static_cast<double>(classes_) / (count + 2);
    }
    const double total = std::accumulate(weights_.begin(), weights_.end(), 0.0);
    std::ranges::for_each(weights_, [=](double& weight) { weight *= counting / total; });
  }

  double target(Index row, Index label) const {
    const auto truth = static_cast<Index>(rows_.labels[row]);
    return label == truth ? 1 - doubts_[truth] : doubts_[truth] / static_cast<double>(classes_ - 1);
  }

  /// Also sets the probabilities, which the derivatives read.
  double loss_at(const CalibrationPoint& point) {
    double loss = 0;
    for (Index row = 0; row < rows_.rows(); ++row) {
      const std::span<double> own(&probabilities_[row * classes_], classes_);
      for (Index label = 0; label < classes_; ++label) {
        own[label] = point.back() * scores_[row * classes_ + label] + point[label];
      }
      const double highest = *std::ranges::max_element(own);
      double sum = 0;
      for (Index label = 0; label < classes_; ++label) {
        loss += weights_[row] * target(row, label) * (highest - own[label]);
        sum += own[label] = portable::exp(own[label] - highest);
      }
      loss += weights_[row] * portable::log(sum);
      std::ranges::for_each(own, [sum](double& share) { share /= sum; });
    }
    for (Index label = 0; label < classes_; ++label) {
      const double distance = point[label] - expected_[label];
      loss += pull_ / 2 * distance * distance;
    }
    return loss;
  }

  /// Adds what a derivative by one calibrated score is by the shift and the scale.
  void pass_back(Index row, Index label, double derivative, CalibrationPoint& sums) const {
    sums[label] += weights_[row] * derivative;
    sums.back() += holds_scale_ ? 0 : weights_[row] * derivative * scores_[row * classes_ + label];
  }

  CalibrationPoint downhill(const CalibrationPoint& point) const {
    CalibrationPoint sums(point.size());
    for (Index label = 0; label < classes_; ++label) {
      sums[label] = pull_ * (expected_[label] - point[label]);
    }
    for (Index row = 0; row < rows_.rows(); ++row) {
      for (Index label = 0; label < classes_; ++label) {
        pass_back(row, label, target(row, label) - probabilities_[row * classes_ + label], sums);
      }
    }
    return sums;
  }

  CalibrationPoint hessian_times(const CalibrationPoint& direction) const {
    CalibrationPoint sums = moved(CalibrationPoint(direction.size()), pull_, direction);
    sums.back() = 1e-6 * direction.back();
    std::vector<double> changes(classes_);
    for (Index row = 0; row < rows_.rows(); ++row) {
      const std::span<const double> own(&probabilities_[row * classes_], classes_);
      for (Index label = 0; label < classes_; ++label) {
        changes[label] = direction.back() * scores_[row * classes_ + label] + direction[label];
      }
      const double mean = inner(own, changes);
      for (Index label = 0; label < classes_; ++label) {
        pass_back(row, label, own[label] * (changes[label] - mean), sums);
      }
    }
    return sums;
  }

  /// By conjugate gradients, so that many classes need no matrix.
  CalibrationPoint newton_step(CalibrationPoint residual) const {
    constexpr int most_passes = 30;
    CalibrationPoint step(residual.size());
    CalibrationPoint direction = residual;
    double left = inner(residual, residual);
    const double enough = 1e-8 * left;
    for (int pass = 0; pass < most_passes && left > enough; ++pass) {
      const CalibrationPoint bent = hessian_times(direction);
      const double distance = left / inner(direction, bent);
      step = moved(step, distance, direction);
      residual = moved(residual, -distance, bent);
      const double before = std::exchange(left, inner(residual, residual));
      direction = moved(residual, left / before, direction);
    }
    return step;
  }

  void descend(CalibrationPoint& point) {
    constexpr int most_steps = 100;
    double loss = loss_at(point);
    for (int count = 0; count < most_steps; ++count) {
      const CalibrationPoint slope = downhill(point);
      const CalibrationPoint step = newton_step(slope);
      const double promise = inner(slope, step);
      if (!(promise > 1e-11 * loss)) {
        return;
      }
      double distance = 1;
      double next = loss_at(moved(point, distance, step));
      while (!(next <= loss - distance * promise / 10)) {
        distance /= 2;
        if (distance < 1e-12) {
          return;
        }
        next = loss_at(moved(point, distance, step));
      }
      point = moved(point, distance, step);
      loss = next;
    }
  }

  const ScoredRows& rows_;
  Index classes_;
  LongArray<double> scores_;
  LongArray<double> probabilities_;
  LongArray<double> weights_;
  /// For each class, the share of a row's target that goes to the others.
  LongArray<double> doubts_;
  CalibrationPoint expected_;
  double pull_;
  double spread_ = 1;
  bool holds_scale_ = false;
};

}  // namespace

Calibration fit_calibration(const ScoredRows& rows, std::span<const double> class_weights) {
  if (std::ranges::count(rows.weights, 0.0F) == rows.rows()) {
    return {1, std::vector<float>(rows.classes)};
  }
  return CalibrationFit(rows, class_weights).fit();
}

}  // namespace netkiln
