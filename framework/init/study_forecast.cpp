#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <netkiln/host.hpp>

#include "data/series/forecast_encoding.hpp"
#include "data/series/season_search.hpp"
#include "data/series/series_notes.hpp"
#include "init/draft.hpp"
#include "init/model_text.hpp"
#include "init/useful_columns.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

constexpr Index year_of_days = 365;

/// The steps of each series that a held-out split gets: 15% of the usual series, and a few origins
/// at least. Many series need few origins, and short ones keep half of their steps to train on.
Index held_out_steps(const std::vector<Stretch>& series, Index horizon) {
  constexpr Index windows_enough = 10'000;
  std::vector<Index> lengths(series.size());
  std::ranges::transform(series, lengths.begin(), [](Stretch own) { return own.end - own.begin; });
  std::ranges::sort(lengths);
  const Index usual = lengths[lengths.size() / 2];
  const Index origins = std::max<Index>(windows_enough / std::ssize(series), 3);
  const Index wanted = std::max((15 * usual + 50) / 100, horizon + 2);
  return std::min({wanted, horizon - 1 + origins, usual / 4});
}

Index choose_season(const RawRows& rows, const std::vector<Stretch>& trained, Draft& draft) {
  if (rows.timeline.season > 0) {
    return rows.timeline.season;
  }
  const TimeStep step = SeriesLayout::of(rows).step;
  if (step.long_season() == year_of_days &&
      follows_the_year(rows.find(Column::Role::target)->cells, trained)) {
    draft.infer("season", Value::of_integer(year_of_days),
                "the values follow the year, and not the week");
    return year_of_days;
  }
  const Index season = season_of(rows, trained);
  if (season != step.season()) {
    draft.infer("season", Value::of_integer(season),
                "the values repeat themselves after so many steps");
  }
  return season;
}

/// Four horizons or seasons. A week of hours is within reach, and a third of a year of days shows
/// where in it a window lies.
Index wanted_window(Index horizon, Index season) {
  const Index seasons = season == year_of_days ? season / 3 : (season % 24 == 0 ? 8 : 4) * season;
  return std::clamp<Index>(std::max(4 * horizon, seasons), 16, 512);
}

Index dataset_number(const Draft& draft, const std::string& option) {
  const Choice<Dataset> dataset = draft.dataset.checked();
  return OptionTraits<Index>::read(*dataset.value().find(option), dataset.registry());
}

}  // namespace

void study_forecast(const RawData& data, Draft& draft) {
  const RawRows& rows = data.train;
  const Index horizon = rows.timeline.horizon;
  std::vector<Stretch> trained = whole_series(rows);
  draft.form = Draft::Form::series;
  draft.rows = count_rows(trained);
  draft.held_out = held_out_steps(trained, horizon);
  // The rules below see only training rows.
  Index longest = 0;
  for (Stretch& own : trained) {
    own.end = std::max(own.begin, own.end - 2 * draft.held_out);
    longest = std::max(longest, own.end - own.begin);
  }
  if (longest < 2) {
    throw file_error(rows.source, 0, "no series has two values, so there is nothing to learn from",
                     "give more of the history; if each row is a series, add dataset.form=wide");
  }
  draft.season = choose_season(rows, trained, draft);
  draft.training_rows = count_rows(trained);
  draft.infer(
      "window",
      Value::of_integer(std::max<Index>(
          std::min({wanted_window(horizon, draft.season), longest, draft.training_rows / 3}), 2)));
  draft.infer("scale", Value::of_text("window"));
  // What many series did lately says more than what they did long ago.
  constexpr Index windows_enough = 200'000;
  if (const Index origins = std::max(10 * horizon, windows_enough / std::ssize(trained));
      origins < longest) {
    draft.infer("origins", Value::of_integer(origins));
  }
  draft.shape = {horizon, std::ssize(rows.with(Column::Role::target))};
  draft.targets = {
      {.task = Task::numbers, .reason = "the target is the next " + counted(horizon, "step")}};
  draft.has_attributes = choose_series_columns(data, draft);
  if (const std::string steps = describe_steps(rows); !steps.empty()) {
    note(steps);
  }
}

bool keep_columns_that_help(const PreparedData& data, Draft& draft) {
  if (draft.dataset.options.find("features") != nullptr) {
    draft.has_helpful_columns = true;
    return false;
  }
  const ForecastEncoding& forecast = *data.encoding.forecast;
  const std::vector<std::string> helpful = columns_that_help(data);
  std::vector<std::string> others;
  for (const auto& encoder :
       std::span(data.encoding.inputs[0].columns).subspan(forecast.target_count)) {
    const std::string& name = encoder->column().name;
    if (std::ranges::count(helpful, name) + std::ranges::count(forecast.layout.known, name) == 0) {
      others.push_back(name);
      draft.extend("ignore", Value::of_text(name));
    }
  }
  draft.has_helpful_columns = !helpful.empty();
  if (draft.has_helpful_columns) {
    note("on the validation rows, the past of " + some_of(helpful) + " helps");
  }
  if (!others.empty()) {
    std::erase_if(draft.comments, [](const auto& comment) { return comment.first == "ignore"; });
    draft.comments.emplace_back(
        "ignore", "left out, as of no help on the validation rows: " + some_of(others) +
                      "; list in dataset.known any that is known ahead");
  }
  return !others.empty();
}

Recipe forecast_recipe(const Draft& draft) {
  const Index rows = draft.training_rows;
  const Index targets = draft.shape[1];
  // A long horizon gives as many values to learn from in fewer windows.
  const auto windows_enough =
      static_cast<Index>(std::bit_floor(static_cast<std::size_t>(5000 / draft.shape[0])));
  const Index windows = rows < 5000 ? 32 : (rows < 40'000 ? 128 : 256);
  const Index batch_size = std::max<Index>(std::min(windows, windows_enough) / targets, 8);
  const Index steps = std::clamp<Index>(rows / 2000 * 100, 300, 1000);
  // The fewer the rows, the nearer the model stays to the statistical forecast that it starts from.
  // It may go further where other columns tell what that cannot know.
  const double rate_per_value = draft.has_helpful_columns ? 3e-6 : 4e-7;
  const double learning_rate =
      std::clamp(rate_per_value * static_cast<double>(rows * targets), 5e-5, 2e-3);
  const Index lag =
      draft.season > 1 && 2 * draft.season <= dataset_number(draft, "window") ? draft.season : 1;
  std::string layers = draft.has_attributes ? model_text("series_attributes") : "";
  layers += model_text("series_forecast",
                       {{"units", Index{rows < 5000 ? 32 : (rows < 40'000 ? 128 : 256)}},
                        {"lag", lag},
                        {"future", std::string(draft.has_attributes ? "about" : "ahead")}});
  const std::string checks = fmt::format(
      "  early_stopping: {{every: {} steps, patience: 10}}  # keeps the best weights\n"
      "  refit: true  # then trains on all rows, for the forecast after their end\n",
      steps / 10);
  return {.layers = layers,
          .is_whole = true,
          .training =
              fmt::format(R"(optimizer: {{type: adamw, learning_rate: {4:.5f}, weight_decay: 0.1}}
schedule: {{type: cosine, warmup: {0} steps}}
training:
  steps: {1}
  batch_size: {2}
  clip_norm: 1
{3}logging: {{every: {0} steps, evaluate_every: {0} steps}}
)",
                          steps / 10, steps, batch_size, draft.held_out > 0 ? checks : "",
                          learning_rate) +
              modules_text({"forecaster"}, "forecaster")};
}

}  // namespace netkiln
