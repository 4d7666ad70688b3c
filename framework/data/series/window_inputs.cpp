#include "data/series/window_inputs.hpp"

#include <algorithm>
#include <cmath>
#include <netkiln/portable.hpp>
#include <nlohmann/json.hpp>
#include <numeric>

namespace netkiln {
namespace {

/// A study has each method, the spread, and the blend. In `guesses`, the data's zero takes the
/// place of the last.
constexpr Index spread_channel = StatisticalForecast::methods;
constexpr Index blend_channel = spread_channel + 1;
constexpr Index guess_channels = blend_channel + 1;

constexpr double most_kept_bytes = 128e6;
/// More known channels than this are left to the network alone.
constexpr Index most_regressed = 32;

/// No series that is fit to forecast lies so far from its own past, and 32 bits hold its square.
float bounded(double value) { return static_cast<float>(std::clamp(value, -1e12, 1e12)); }

/// Valid until this thread's next call.
std::span<Index> steps_from(Index first, Index count) {
  thread_local std::vector<Index> rows;
  rows.resize(count);
  std::iota(rows.begin(), rows.end(), first);
  return rows;
}

bool is_known_ahead(const Encoder& encoder, const ForecastEncoding& forecast) {
  return std::ranges::count(forecast.layout.known, encoder.column().name) > 0;
}

}  // namespace

void WindowInputs::Channels::add(const Encoder& encoder, const Column& column) {
  columns.push_back({encoder.bind(column), width});
  width += encoder.shape().size();
}

void WindowInputs::Channels::write(std::span<const Index> steps, float* out, Index stride,
                                   std::size_t from) const {
  for (const auto& [gather, first] : std::span(columns).subspan(from)) {
    gather(steps, out + first, stride);
  }
}

WindowInputs::WindowInputs(RawRows table, Encoding of_model)
    : rows(std::move(table)), encoding(std::move(of_model)) {
  const std::vector<const Column*> columns = rows.with(Column::Role::input);
  const std::vector<const Column*> all_targets = rows.with(Column::Role::target);
  auto column = columns.begin();
  for (Index input = 0; input < std::ssize(encoding.inputs) && !encoding.is_derived(input);
       ++input) {
    for (const auto& encoder : encoding.inputs[input].columns) {
      (input == 0 ? past_ : attributes_).add(*encoder, **column);
      if (is_known_ahead(*encoder, forecast)) {
        known_.add(*encoder, **column);
      }
      const auto target = std::ranges::find(all_targets, (*column)->name, &Column::name);
      if (input == 0 && std::ssize(targets) < forecast.target_count) {
        targets.emplace_back((target != all_targets.end() ? *target : *column)->cells, forecast);
        const nlohmann::json fitted = save_encoder(*encoder);
        shared_scales_.push_back({fitted.value("mean", 0.0), fitted.value("deviation", 1.0)});
      }
      ++column;
    }
  }
  for (Index input = 0; input < std::ssize(encoding.inputs); ++input) {
    const InputEncoding& own = encoding.inputs[input];
    if (encoding.is_derived(input) &&
        own.shape() != shape_of(own.name, encoding, std::ssize(targets))) {
      throw InputError("the run's encoding is damaged: its sizes disagree", "copy the run again");
    }
  }
  const auto bytes =
      static_cast<double>(targets.size() * (100 + 4 * guess_channels * forecast.horizon));
  studies_.resize(std::clamp<Index>(static_cast<Index>(most_kept_bytes / bytes), 1, rows.count + 1),
                  {-1, nullptr});
}

Shape WindowInputs::shape_of(std::string_view name, const Encoding& encoding, Index targets) {
  const ForecastEncoding& forecast = *encoding.forecast;
  if (name == series_input::observed) {
    return {forecast.window, targets};
  }
  if (name != series_input::ahead) {
    return {forecast.horizon,
            targets * (name == series_input::guesses ? guess_channels
                                                     : 1 + std::ssize(forecast.quantiles))};
  }
  Index width = 1;
  for (const Cycle& cycle : forecast.cycles) {
    width += cycle.width();
  }
  for (const auto& encoder : encoding.inputs[0].columns) {
    width += is_known_ahead(*encoder, forecast) ? encoder->shape().size() : 0;
  }
  return {forecast.horizon, width};
}

RowScale WindowInputs::scale(Index target, Origin origin) const {
  return forecast.layout.scales_windows ? targets[target].own_scale(origin) : RowScale();
}

RowScale WindowInputs::whole_scale(Index target, Origin origin) const {
  return forecast.layout.scales_windows ? scale(target, origin) : shared_scales_[target];
}

void WindowInputs::write(Index input, Origin origin, float* out) const {
  const InputEncoding& own = encoding.inputs[input];
  if (input == 0) {
    write_past(origin, out);
  } else if (own.name == series_input::attributes) {
    attributes_.write(steps_from(origin.row - 1, 1), out, attributes_.width);
  } else if (own.name == series_input::observed) {
    write_observed(origin, out);
  } else if (own.name == series_input::ahead) {
    write_ahead(origin, out, own.columns[0]->column().shape.last());
  } else if (own.name == series_input::statistical) {
    write_statistical(origin, out);
  } else {
    write_guesses(origin, out);
  }
}

// Before a series' start its first row is repeated, and a target with its own scale is at its mean.
void WindowInputs::write_past(Origin origin, float* out) const {
  const Index first = origin.row - forecast.window;
  const std::span<Index> steps = steps_from(first, forecast.window);
  std::ranges::for_each(steps, [&](Index& step) { step = std::max(step, origin.start); });
  const bool is_scaled = forecast.layout.scales_windows;
  past_.write(steps, out, past_.width, is_scaled ? targets.size() : 0);
  for (Index target = 0; target < std::ssize(targets) && is_scaled; ++target) {
    const SeriesHistory& history = targets[target];
    const RowScale own = scale(target, origin);
    for (Index row = first; row < origin.row; ++row) {
      double value = row < origin.start ? NAN : history.at(row);
      if (std::isnan(value) && row > origin.start) {
        value = history.repeated({origin.start, origin.stop, row}, row,
                                 std::max<Index>(forecast.season, 1));
      }
      out[(row - first) * past_.width + target] =
          std::isnan(value) ? 0 : bounded((value - own.offset) / own.scale);
    }
  }
}

void WindowInputs::write_observed(Origin origin, float* out) const {
  for (Index row = origin.row - forecast.window; row < origin.row; ++row) {
    for (const SeriesHistory& history : targets) {
      *out++ = row >= origin.start && !std::isnan(history.at(row)) ? 1 : 0;
    }
  }
}

/// A step that has no row gets the usual number, and no category.
void WindowInputs::write_known(Origin origin, Index first, Index count, float* out,
                               Index stride) const {
  const Index present = std::clamp<Index>(origin.stop - first, 0, count);
  known_.write(steps_from(first, present), out, stride);
  for (Index step = present; step < count; ++step) {
    std::fill_n(out + step * stride, known_.width, 0.0F);
  }
}

void WindowInputs::write_ahead(Origin origin, float* out, Index width) const {
  for (Index step = 0; step < forecast.horizon; ++step) {
    out[step * width] = static_cast<float>(step + 1) / static_cast<float>(forecast.horizon);
    write_cycles(forecast.cycles,
                 forecast.cycles.empty() || !clock_.has_times()
                     ? NAN
                     : clock_.local_time(origin.row - 1, step + 1),
                 out + step * width + 1);
  }
  write_known(origin, origin.row, forecast.horizon, out + width - known_.width, width);
}

WindowInputs::Study WindowInputs::study(Origin origin) const {
  const std::size_t slot = origin.row % studies_.size();
  std::mutex& mutex = locks_[slot % locks_.size()];
  // The origin after one series' end has the row that starts the next, where there is no origin.
  if (const std::lock_guard lock(mutex); studies_[slot].first == origin.row) {
    return studies_[slot].second;
  }
  std::vector<Studied> all;
  std::vector<float> known;
  const Index horizon = forecast.horizon;
  for (Index target = 0; target < std::ssize(targets); ++target) {
    ConstTensor columns;
    if (known_.width > 0 && known_.width <= most_regressed) {
      const Index first = targets[target].first_studied(origin);
      const Index steps = origin.row + horizon - first;
      known.resize(steps * known_.width);
      write_known(origin, first, steps, known.data(), known_.width);
      columns = {known.data(), steps, known_.width};
    }
    const StatisticalForecast made = targets[target].forecast(origin, columns);
    const RowScale own = whole_scale(target, origin);
    std::vector<float> values;
    values.reserve(guess_channels * horizon);
    const auto add = [&](const std::vector<double>& steps, double offset) {
      for (const double value : steps) {
        values.push_back(bounded((value - offset) / own.scale));
      }
    };
    std::ranges::for_each(made.by_method, [&](const auto& steps) { add(steps, own.offset); });
    add(made.spread, 0);
    add(made.blend, own.offset);
    all.push_back({own, std::move(values)});
  }
  Study made = std::make_shared<const std::vector<Studied>>(std::move(all));
  const std::lock_guard lock(mutex);
  studies_[slot] = {origin.row, made};
  return made;
}

std::vector<double> WindowInputs::theta(Index target, Origin origin) const {
  const Study all = study(origin);
  const auto& [own, values] = (*all)[target];
  std::vector<double> steps(forecast.horizon);
  for (Index step = 0; step < forecast.horizon; ++step) {
    steps[step] =
        values[StatisticalForecast::theta * forecast.horizon + step] * own.scale + own.offset;
  }
  return steps;
}

// The errors are taken to be logistic, and their mean size is then 2 ln 2 times its scale.
void WindowInputs::write_statistical(Origin origin, float* out) const {
  const Study all = study(origin);
  const Index horizon = forecast.horizon;
  const Index levels = 1 + std::ssize(forecast.quantiles);
  for (Index level = 0; level < levels; ++level) {
    const double share = level > 0 ? forecast.quantiles[level - 1] : 0.5;
    const float spreads = portable::log(static_cast<float>(share / (1 - share))) / 1.386F;
    for (Index target = 0; target < std::ssize(*all); ++target) {
      const std::vector<float>& values = (*all)[target].values;
      for (Index step = 0; step < horizon; ++step) {
        out[(step * levels + level) * std::ssize(*all) + target] =
            values[blend_channel * horizon + step] +
            spreads * values[spread_channel * horizon + step];
      }
    }
  }
}

void WindowInputs::write_guesses(Origin origin, float* out) const {
  const Study all = study(origin);
  for (Index step = 0; step < forecast.horizon; ++step) {
    for (const auto& [own, values] : *all) {
      for (Index channel = 0; channel < blend_channel; ++channel) {
        *out++ = values[channel * forecast.horizon + step];
      }
      *out++ = bounded(-own.offset / own.scale);
    }
  }
}

}  // namespace netkiln
