#pragma once

#include "train/evaluation.hpp"

namespace netkiln {

/// Some columns of `predict`'s output: a head's, a layer's, or a loss.
struct AnswerPart {
  /// For classes: the heading of each position's class, and the classes' labels.
  std::vector<std::string> label_headings = {};
  const std::vector<std::string>* labels = nullptr;
  /// Of one row's numbers, and their headings. With none, a CSV file shows only the labels.
  Shape shape = {};
  std::vector<std::string> headings = {};
  /// The size of a difference that 32 bits must keep, if the numbers are much larger; or 0.
  double detail = 0;
  /// The head or the output of the model that it comes from, or -1 for a loss.
  Index output = -1;

  /// Of the last batch, row after row. Past the end of an uneven row, they are -1 and NaN.
  std::vector<Index> classes = {};
  std::vector<double> numbers = {};
  /// As Predictions has them, with their headings in a table of rows; and the rows' own scales.
  std::vector<double> quantiles = {};
  std::vector<std::string> quantile_headings = {};
  std::vector<RowScale> scales = {};
};

/// What `predict` says of each row.
class AnswerTable {
 public:
  /// `layer` is the model's output to give in place of the heads', or -1.
  AnswerTable(const Network& network, Index layer, bool with_losses);

  const std::vector<AnswerPart>& parts() const { return parts_; }
  /// The outputs of the model that the parts come from.
  std::vector<Index> outputs() const;
  void fill(const Answers& answers);

 private:
  void fill_losses(const Answers& answers);

  const Network& network_;
  Index layer_;
  std::vector<AnswerPart> parts_;
};

}  // namespace netkiln
