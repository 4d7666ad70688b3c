#pragma once

#include "archive/figures.hpp"
#include "loader/open_experiment.hpp"
#include "report/page/forecast_context.hpp"
#include "train/setup.hpp"

namespace netkiln {

struct ExampleRequest {
  /// From --data; may be empty.
  std::string data_folder;
  LoadOptions loading;
};

/// What a completed run's figures leave in the data: the inputs of rows, and pictures of them.
class RunExamples {
 public:
  /// Reads the run's data and loads its model and plugins. Throws InputError.
  RunExamples(const Run& run, const ExampleRequest& request);

  /// For a run that saved none.
  Figures figures() const;

  /// The cells of a row, without its pictures, and the words that a tagger's head has got wrong.
  Entries<std::string> inputs(const std::string& head, const RowFigure& row) const;
  ForecastContext context(const ForecastFigure& figure) const;
  bool has_pictures(const std::string& head) const;
  /// Such as ": the input, then the answer", or empty if there are only inputs.
  std::string picture_order(const std::string& head) const;
  /// PNG files as `data:` addresses: the inputs, and then the target and the answer.
  std::vector<std::string> pictures(const std::string& head, const RowFigure& row) const;

 private:
  const Split& split() const { return *data_.splits.back().second; }
  std::string wrong_tags(Index head, const Column& words, const RowFigure& row) const;
  Index head_named(const std::string& name) const;
  std::optional<Shape> answer_shape(const Head& head) const;

  Experiment experiment_;
  Network network_;
  PreparedData data_;
};

}  // namespace netkiln
