#include "archive/figures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "archive/layout.hpp"
#include "support/files.hpp"
#include "support/json.hpp"

namespace netkiln {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LayerSummary, name, type, output, parameters, flops)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RowFigure, row, file_row, error, truth, prediction)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Confusion, truth, prediction, count, total)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ValueFigure, name, truth, prediction)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ForecastFigure, name, truth, prediction, intervals,
                                                interval_share)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(HeadFigures, head, kind, classes, matrix,
                                                confusions, values, worst, typical, horizon,
                                                forecasts, errors_ahead, scaled_errors_ahead)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Figures, layers, split, rows, heads, text, samples)

namespace {

bool is_consistent(const HeadFigures& head) {
  const auto fits = [&head](const auto& list) { return list.size() == head.classes.size(); };
  return (head.forecasts.empty() || head.horizon > 0) && fits(head.matrix) &&
         std::ranges::all_of(head.matrix, fits) &&
         std::ranges::all_of(head.values, [](const ValueFigure& values) {
           return values.truth.size() == values.prediction.size();
         });
}

}  // namespace

std::string figures_json(const Figures& figures) {
  nlohmann::json json = figures;
  if (figures.samples.empty()) {
    json.erase("samples");
  }
  // What later formats added is left out where it is empty, so that a stored run reproduces.
  for (nlohmann::json& head : json["heads"]) {
    if (head["scaled_errors_ahead"].empty()) {
      head.erase("scaled_errors_ahead");
    }
    for (nlohmann::json& forecast : head["forecasts"]) {
      if (forecast["intervals"].empty()) {
        forecast.erase("intervals");
        forecast.erase("interval_share");
      }
    }
  }
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

std::optional<Figures> read_figures(const Run& run) {
  if (!run.info().files.contains(run_file::figures)) {
    return std::nullopt;
  }
  const std::string text = read_file(run.verified(run_file::figures));
  try {
    auto figures = parse_json<nlohmann::json>(text).get<Figures>();
    if (!std::ranges::all_of(figures.heads, is_consistent)) {
      throw std::invalid_argument("its lists do not fit each other");
    }
    // It goes into a page as it is.
    if (!std::ranges::all_of(figures.samples, [](unsigned char c) {
          return std::isalnum(c) != 0 || c == '+' || c == '/' || c == '=';
        })) {
      throw std::invalid_argument("its samples are not in Base64");
    }
    return figures;
  } catch (const std::exception& error) {
    throw InputError(fmt::format("'{}' is damaged: {}", (run.path() / run_file::figures).string(),
                                 json_cause(error)),
                     "copy the run again");
  }
}

void describe_confusions(const std::vector<std::string>& classes, const ConfusionCounts& counts,
                         HeadFigures& figures) {
  constexpr std::size_t most_listed = 10;
  if (std::ssize(classes) <= most_confusion_classes) {
    figures.classes = classes;
    figures.matrix.assign(classes.size(), std::vector<Index>(classes.size()));
  }
  std::vector<Index> totals(classes.size());
  std::vector<std::pair<std::pair<Index, Index>, Index>> mistakes;
  for (const auto& [pair, count] : counts) {
    totals[pair.first] += count;
    if (!figures.matrix.empty()) {
      figures.matrix[pair.first][pair.second] = count;
    }
    if (pair.first != pair.second && count > 0) {
      mistakes.emplace_back(pair, count);
    }
  }
  std::ranges::stable_sort(mistakes, std::greater(),
                           [](const auto& mistake) { return mistake.second; });
  mistakes.resize(std::min(mistakes.size(), most_listed));
  for (const auto& [pair, count] : mistakes) {
    figures.confusions.push_back(
        {classes[pair.first], classes[pair.second], count, totals[pair.first]});
  }
}

}  // namespace netkiln
