#pragma once

#include "data/encoders/cycles.hpp"
#include "data/encoding.hpp"
#include "formats/series/series_layout.hpp"

namespace netkiln {

/// How a series is cut into windows, and how its time goes on.
struct ForecastEncoding {
  Index window = 1;
  Index horizon = 1;
  /// 0 if it has none. The long one is a week of hours, or a year of days.
  Index season = 0;
  Index long_season = 0;
  SeriesLayout layout = {};
  std::vector<std::string> time_names = {};
  /// How many of the first channels are the dataset's targets.
  Index target_count = 0;
  /// What `ahead` tells of each step's time.
  std::vector<Cycle> cycles = {};
  /// The levels that `statistical` has beside its prediction.
  std::vector<double> quantiles = {};
};

nlohmann::json save_forecast(const ForecastEncoding& forecast);
/// Gives the encoding its forecast, once it has its inputs and targets. Throws std::exception if
/// the JSON is damaged.
void load_forecast(const nlohmann::json& json, Encoding& encoding);

/// The inputs that a model has only if one of its layers reads them. docs/series.md describes them.
namespace series_input {
inline constexpr std::string_view attributes = "attributes";
inline constexpr std::string_view observed = "observed";
inline constexpr std::string_view ahead = "ahead";
inline constexpr std::string_view statistical = "statistical";
inline constexpr std::string_view guesses = "guesses";
}  // namespace series_input

}  // namespace netkiln
