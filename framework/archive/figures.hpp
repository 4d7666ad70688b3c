#pragma once

#include <optional>
#include <string>
#include <vector>

#include "archive/run.hpp"
#include "train/summary.hpp"

namespace netkiln {

/// One measured row, by its position alone: what it holds stays in the data.
struct RowFigure {
  /// Each from 0: in its split, and among the rows of its file.
  Index row = 0;
  Index file_row = 0;
  /// The probability of the predicted class, the share of wrong steps or pixels, or the root of the
  /// mean squared error.
  double error = 0;
  /// Empty where they would be a whole picture or row.
  std::string truth = {};
  std::string prediction = {};
};

/// How often one class is taken for another.
struct Confusion {
  std::string truth;
  std::string prediction;
  Index count = 0;
  /// Of the true class.
  Index total = 0;
};

/// Some true values of one target, and the model's.
struct ValueFigure {
  std::string name;
  std::vector<double> truth = {};
  std::vector<double> prediction = {};
};

/// The end of one target of one series.
struct ForecastFigure {
  /// A row, from 0 among the table's rows in the order of time, and its value.
  using Point = std::pair<Index, double>;

  std::string name;
  std::vector<Point> truth = {};
  /// Whole horizons side by side, each forecast from what came before it.
  std::vector<Point> prediction = {};
  /// For each of those points the outermost quantiles, if there are any, and the share between
  /// them.
  std::vector<std::pair<double, double>> intervals = {};
  double interval_share = 0;
};

struct HeadFigures {
  std::string head;
  /// `classes`, `positions` (a class for each step or pixel), `numbers`, `arrays` or `forecast`.
  std::string kind;
  /// If there are at most 100: their labels, and the counts by true and then predicted class.
  std::vector<std::string> classes = {};
  std::vector<std::vector<Index>> matrix = {};
  /// The commonest first.
  std::vector<Confusion> confusions = {};
  std::vector<ValueFigure> values = {};
  /// The worst first.
  std::vector<RowFigure> worst = {};
  /// For `positions` and `arrays`, rows drawn at random.
  std::vector<RowFigure> typical = {};
  /// For a `forecast`. The errors are the RMSE over all windows at each count of steps ahead.
  Index horizon = 0;
  std::vector<ForecastFigure> forecasts = {};
  std::vector<ForecastFigure::Point> errors_ahead = {};
  /// The same for MASE, where each window has its own scale.
  std::vector<ForecastFigure::Point> scaled_errors_ahead = {};
};

/// The content of figures.json: what a report shows of a model.
struct Figures {
  std::vector<LayerSummary> layers;
  /// What a completed run's heads did on its last split.
  std::string split = {};
  Index rows = 0;
  std::vector<HeadFigures> heads = {};
  /// What a language model writes when it is given no prompt.
  std::string text = {};
  /// With `sampling`: a PNG file of some samples, in Base64.
  std::string samples = {};
};

std::string figures_json(const Figures& figures);
/// Empty if the run has saved none. Throws InputError if they are damaged.
std::optional<Figures> read_figures(const Run& run);

/// Counts by true and predicted class.
using ConfusionCounts = std::map<std::pair<Index, Index>, Index>;
/// Fills in `classes`, `matrix` and `confusions`.
void describe_confusions(const std::vector<std::string>& classes, const ConfusionCounts& counts,
                         HeadFigures& figures);

inline constexpr Index most_confusion_classes = 100;

}  // namespace netkiln
