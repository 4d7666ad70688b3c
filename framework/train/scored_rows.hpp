#pragma once

#include <netkiln/metric.hpp>
#include <vector>

namespace netkiln {

/// A head's class scores for rows whose class is known.
struct ScoredRows {
  Index classes = 2;
  std::vector<float> scores = {};
  std::vector<float> labels = {};
  std::vector<float> weights = {};

  Index rows() const { return std::ssize(labels); }
  Predictions predictions() const {
    return {{scores.data(), rows(), classes}, {labels.data(), rows(), 1}};
  }
};

}  // namespace netkiln
