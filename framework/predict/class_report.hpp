#pragma once

#include <map>
#include <netkiln/metric.hpp>
#include <string>
#include <vector>

namespace netkiln {

/// Counts which class is taken for which. With no classes it reports nothing.
class ClassReport {
 public:
  /// `items` is what has a class, such as "rows".
  ClassReport(const std::vector<std::string>& classes, std::string items);

  void add(const Predictions& batch);
  /// The confusion matrix, then each class's precision, recall and F1.
  std::string text() const;

 private:
  Index count(Index truth, Index predicted) const;
  std::string matrix() const;
  std::string commonest_mistakes() const;
  std::string figures() const;

  std::vector<std::string> names_;
  std::string items_;
  /// By true and then predicted class.
  std::map<std::pair<Index, Index>, Index> counts_;
  /// For each class, the weight of its rows that are right, predicted and true.
  struct Weights {
    double right = 0;
    double predicted = 0;
    double actual = 0;
  };
  std::vector<Weights> weights_ = std::vector<Weights>(names_.size());
};

}  // namespace netkiln
