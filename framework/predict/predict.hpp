#pragma once

#include "loader/open_experiment.hpp"
#include "predict/answer_writer.hpp"

namespace netkiln {

struct PredictRequest {
  /// A run, its archive, or an experiment that needs no training.
  std::string model;
  /// For an experiment, its settings may also be overrides.
  InputFile input;
  std::vector<std::string> feed;
  /// A layer whose output is wanted in place of the heads'.
  std::string layer;
  bool with_losses = false;
  /// In place of the run's, each `P` or `HEAD=P`.
  std::vector<std::string> thresholds;
  /// Empty for standard output. Its ending chooses the format.
  std::string out;
  LoadOptions loading;
  /// Draws a forecast, if that is what `out` asks for.
  std::function<std::unique_ptr<AnswerWriter>(const Network&, const AnswerTable&,
                                              const std::filesystem::path&)>
      forecast_chart = {};
};

/// Writes an answer for each row.
void predict(const PredictRequest& request);

}  // namespace netkiln
