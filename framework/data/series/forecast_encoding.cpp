#include "data/series/forecast_encoding.hpp"

#include <netkiln/formats.hpp>

#include "formats/series/calendar_json.hpp"

namespace netkiln {

nlohmann::json save_forecast(const ForecastEncoding& forecast) {
  std::vector<std::string_view> cycles(forecast.cycles.size());
  std::ranges::transform(forecast.cycles, cycles.begin(), &Cycle::name);
  return {{"window", forecast.window},
          {"horizon", forecast.horizon},
          {"season", forecast.season},
          {"long_season", forecast.long_season},
          {"step", forecast.layout.step},
          {"layout", nlohmann::json::parse(forecast.layout.to_json())},
          {"time_names", forecast.time_names},
          {"targets", forecast.target_count},
          {"cycles", cycles},
          {"quantiles", forecast.quantiles}};
}

void load_forecast(const nlohmann::json& json, Encoding& encoding) {
  ForecastEncoding forecast{json.at("window"), json.at("horizon"), json.at("season"),
                            json.value("long_season", Index{0})};
  if (json.contains("layout")) {
    forecast.layout = SeriesLayout::from_json(json.at("layout").dump());
  } else if (!encoding.id_name.empty()) {
    forecast.layout.ids = {encoding.id_name};
  }
  json.at("step").get_to(forecast.layout.step);
  json.at("time_names").get_to(forecast.time_names);
  for (const std::string& name : json.value("cycles", std::vector<std::string>())) {
    forecast.cycles.push_back(cycle_named(name));
  }
  forecast.target_count = json.value("targets", Index{0});
  forecast.quantiles = json.value("quantiles", forecast.quantiles);
  if (std::min(forecast.window, forecast.horizon) < 1 ||
      std::max(forecast.window, forecast.horizon) > longest_context ||
      std::min(forecast.season, forecast.long_season) < 0) {
    throw std::invalid_argument("its window, horizon or season holds nothing");
  }
  const auto& channels = encoding.inputs[0].columns;
  for (TargetEncoding& target : encoding.targets) {
    target.targets.is_forecast = true;
    for (const std::string& name : target.columns) {
      const auto found = std::ranges::find_if(
          channels, [&name](const auto& each) { return each->column().name == name; });
      forecast.target_count = std::max(forecast.target_count, found - channels.begin() + 1);
    }
  }
  if (forecast.target_count > std::ssize(channels)) {
    throw std::invalid_argument("a target is no input");
  }
  encoding.forecast = std::make_shared<const ForecastEncoding>(std::move(forecast));
}

}  // namespace netkiln
