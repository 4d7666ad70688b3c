#pragma once

#include <netkiln/metric.hpp>
#include <vector>

namespace netkiln {

/// A head's class scores for rows whose class is known.
struct ScoredRows {
  Index classes = 2;
  LongArray<float> scores = {};
  LongArray<float> labels = {};
  LongArray<float> weights = {};

  Index rows() const { return std::ssize(labels); }
  Predictions predictions() const {
    return {{scores.data(), rows(), classes}, {labels.data(), rows(), 1}};
  }
};

}  // namespace netkiln
