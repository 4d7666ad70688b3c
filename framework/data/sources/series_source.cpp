#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "data/alignment.hpp"
#include "data/inherited_encoding.hpp"
#include "data/input_fit.hpp"
#include "data/labels.hpp"
#include "data/series/season_search.hpp"
#include "data/series/series_notes.hpp"
#include "data/series/series_windows.hpp"
#include "data/target_fit.hpp"
#include "data/windows/timeline_preparer.hpp"
#include "support/messages.hpp"
#include "support/text.hpp"

namespace netkiln {
namespace {

/// Whether a layer lists this name in its `inputs`, and none has it as its own.
bool reads_input(const Experiment& experiment, std::string_view name) {
  bool is_read = false;
  bool is_layer = false;
  const std::function<void(const Value&)> visit = [&](const Value& node) {
    is_layer = is_layer || (node.key == "name" && node.text == name);
    is_read =
        is_read || (node.key == "inputs" &&
                    (node.text == name || std::ranges::count(node.items, name, &Value::text) > 0));
    std::ranges::for_each(node.items, visit);
  };
  for (const Choice<Layer>& layer : experiment.model.layers) {
    visit(layer.value());
  }
  return is_read && !is_layer;
}

Encoding without_derived_inputs(Encoding encoding) {
  while (encoding.is_derived(std::ssize(encoding.inputs) - 1)) {
    encoding.inputs.pop_back();
  }
  return encoding;
}

/// The parts of the calendar that a step is shorter than. Less than two years tell nothing of a
/// year.
std::vector<Cycle> calendar_of(const RawRows& rows, std::span<const Index> trained,
                               const TimeStep& step) {
  const Column* time = rows.find(Column::Role::order);
  if (time == nullptr || time->kind != Column::Kind::date) {
    return {};
  }
  constexpr std::size_t most_looked_at = 100'000;
  std::vector<Index> sample;
  for (std::size_t i = 0; i < trained.size(); i += trained.size() / most_looked_at + 1) {
    sample.push_back(trained[i]);
  }
  const auto [first, last] =
      std::ranges::minmax(sample, {}, [time](Index row) { return time->cells.at(row); });
  const double days = time->cells.at(last) - time->cells.at(first);
  std::vector<Cycle> cycles = cycles_of(time->cells, sample);
  std::erase_if(cycles, [&](const Cycle& cycle) {
    const double length = static_cast<double>(cycle.seconds) / day_seconds;
    return step.length() > 0.6 * length || days < 1.9 * length;
  });
  return cycles;
}

class SeriesPreparer : TimelinePreparer {
 public:
  SeriesPreparer(const Experiment& experiment, const DataOptions& options, LoadedData loaded)
      : TimelinePreparer(experiment, options, std::move(loaded), "row") {}

  PreparedData prepare() && {
    divide_data();
    std::vector<TargetEncoding> targets = targets_of_kind(
        TargetKind::numbers,
        {"the target of a series is the numbers that follow a window", "use a loss such as mse"});
    if (options_.encoding != nullptr) {
      encoding_ = *options_.encoding;
    } else {
      fit(std::move(targets));
    }
    if (options_.keeps_last_rows) {
      prepared_.last_rows = data_.train;
    }
    inputs_ = std::make_shared<const WindowInputs>(
        align_inputs(data_.train, without_derived_inputs(encoding_)), encoding_);
    summarize();
    return finish([this](std::size_t part) { return split_of(part); });
  }

 private:
  ForecastEncoding fit_forecast(std::span<const Index> trained) const {
    const RawRows& rows = data_.train;
    const Timeline& timeline = rows.timeline;
    ForecastEncoding forecast{.window = timeline.window,
                              .horizon = timeline.horizon,
                              .layout = SeriesLayout::of(rows),
                              .time_names = timeline.time_names};
    const TimeStep& step = forecast.layout.step;
    forecast.target_count = std::ssize(rows.with(Column::Role::target));
    forecast.season = timeline.season > 0 ? timeline.season : season_of(rows, division_[0]);
    forecast.season = forecast.season > 1 ? forecast.season : 0;
    if (step.unit == TimeStep::Unit::numbers) {
      // Such a season is likely a day.
      forecast.long_season = forecast.season % 24 == 0 ? 7 * forecast.season : 0;
    } else if (step.long_season() > forecast.season && forecast.season > 0) {
      forecast.long_season = step.long_season();
    }
    const Encoding* earlier =
        prepared_.ancestry.empty() ? nullptr : &prepared_.ancestry.back().encoding;
    forecast.cycles = earlier != nullptr && earlier->forecast ? earlier->forecast->cycles
                                                              : calendar_of(rows, trained, step);
    if (!experiment_.heads.empty()) {
      forecast.quantiles = experiment_.heads[0].second.loss.make()->quantile_levels();
    }
    return forecast;
  }

  void fit(std::vector<TargetEncoding> targets) {
    LongArray<Index> trained;
    for (const Stretch& stretch : division_[0]) {
      trained.resize(trained.size() + stretch.end - stretch.begin);
      std::iota(trained.end() - (stretch.end - stretch.begin), trained.end(), stretch.begin);
    }
    if (trained.empty()) {
      throw InputError(size_of_split(0), "hold out less", place_of_split(1));
    }
    const auto forecast = std::make_shared<const ForecastEncoding>(fit_forecast(trained));
    for (Column& column : data_.train.columns) {
      if (std::ranges::count(forecast->layout.constant, column.name) > 0 &&
          reads_input(experiment_, series_input::attributes)) {
        column.field = series_input::attributes;
      }
    }
    const RowSets sets = with_targets(data_, targets);
    encoding_ = fit_inputs(data_, trained, false, prepared_.warnings);
    encoding_.targets = std::move(targets);
    for (std::size_t head = 0; head < encoding_.targets.size(); ++head) {
      settle_target(head, sets, encoding_.targets[head]);
      fit_target(experiment_, head, sets, trained, encoding_);
    }
    if (!prepared_.ancestry.empty()) {
      std::ranges::move(inherit_encoding(experiment_, prepared_.ancestry.back().encoding, encoding_,
                                         prepared_.warnings),
                        std::back_inserter(data_.notes));
    }
    encoding_.inputs[0].steps = forecast->window;
    encoding_.forecast = forecast;
    for (TargetEncoding& target : encoding_.targets) {
      if (!target.is_penalty() && forecast->horizon > 1) {
        target.shape = {forecast->horizon, target.targets.width};
      }
      target.targets.is_forecast = true;
      if (forecast->layout.scales_windows) {
        target.offset = target.scale = {};
      }
    }
    for (const std::string_view name : {series_input::observed, series_input::ahead,
                                        series_input::statistical, series_input::guesses}) {
      if (reads_input(experiment_, name)) {
        encoding_.add(plain_array(std::string(name),
                                  WindowInputs::shape_of(name, encoding_, forecast->target_count)));
      }
    }
  }

  void warn(std::string message, std::string hint) {
    prepared_.warnings.push_back(
        {.message = std::move(message), .hint = std::move(hint), .severity = "warning"});
  }

  void summarize() {
    const ForecastEncoding& forecast = *encoding_.forecast;
    const SeriesLayout& layout = forecast.layout;
    std::vector<std::string>& lines = prepared_.summary;
    lines = describe_inputs(without_derived_inputs(encoding_), inputs_->rows);
    for (const TargetEncoding& target : encoding_.targets) {
      lines.push_back(describe_target(target));
      if (!target.is_penalty()) {
        lines.back() += ", for the next " + counted(forecast.horizon, "step") +
                        (layout.scales_windows ? ", scaled by each window's own past" : "");
      }
    }
    if (const Column* id = data_.train.find(Column::Role::id)) {
      lines.push_back(counted(std::ssize(data_.train.timeline.starts), "series", "series") +
                      ", one for each " + some_of(layout.ids));
      if (const auto alike = describe_alike_labels(id->texts, "series")) {
        warn(*alike, "if they mean the same, spell them alike in the file");
      }
    }
    lines.push_back(describe_steps(data_.train));
    if (const std::string short_ones =
            describe_short_series(data_.train, forecast.window + forecast.horizon);
        !short_ones.empty() && !(layout.pads && reads_input(experiment_, series_input::observed))) {
      lines.push_back((layout.pads ? "training leaves out " : "left out ") + short_ones);
    }
    if (!layout.known.empty() && reads_input(experiment_, series_input::ahead)) {
      lines.push_back("known ahead: " + some_of(layout.known, 12));
    } else if (!layout.known.empty() && !reads_input(experiment_, series_input::statistical)) {
      warn("no layer reads the future of " + some_of(layout.known) + ", which is known ahead",
           "list 'ahead' in a layer's inputs, or set 'dataset.known: []'");
    }
    std::erase(lines, "");
  }

  std::shared_ptr<const Split> split_of(std::size_t part) const {
    std::shared_ptr<const Split> split = series_windows(
        inputs_, division_[part], part == 0 ? WindowUse::training : WindowUse::held_out);
    const Timeline& timeline = data_.train.timeline;
    if (split->rows() == 0) {
      throw InputError(
          fmt::format("{}, in which no series has a horizon of {} after a window of {}",
                      size_of_split(part), timeline.horizon, timeline.window),
          part > 0 ? "make it larger, or the horizon or the window shorter"
                   : "hold out less, make the horizon or the window shorter, or give more data",
          place_of_split(part));
    }
    if (!has_targets(*split)) {
      throw InputError(size_of_split(part) + ", and no window of them has its target",
                       "remove the empty rows at the end, or leave them out with dataset.rows",
                       place_of_split(part));
    }
    return split;
  }

  std::shared_ptr<const WindowInputs> inputs_;
};

class SeriesSource : public RowSource {
 public:
  PreparedData prepare(const Experiment& experiment, const DataOptions& options,
                       LoadedData loaded) const override {
    return SeriesPreparer(experiment, options, std::move(loaded)).prepare();
  }

  NewRows wanted(const Encoding& encoding, bool with_targets) const override {
    NewRows rows = without_derived_inputs(encoding).new_rows(with_targets);
    const ForecastEncoding& forecast = *encoding.forecast;
    std::vector<Column>& columns = rows.like.columns;
    for (std::size_t i = 1; i < forecast.layout.ids.size(); ++i) {
      columns.push_back(
          {.name = forecast.layout.ids[i], .kind = Column::Kind::text, .role = Column::Role::id});
    }
    for (const std::string& name : forecast.time_names) {
      columns.push_back({.name = name, .role = Column::Role::order});
    }
    rows.like.timeline.layout = forecast.layout.to_json();
    return rows;
  }

  /// Without targets, the split asks what follows the end of each series.
  std::shared_ptr<const Split> new_split(RowSet& set, const Encoding& encoding,
                                         const NewRowUse& use,
                                         std::vector<std::string>& warnings) const override {
    const RawRows& rows = set.raw;
    const ForecastEncoding& forecast = *encoding.forecast;
    const Index least =
        (forecast.layout.pads ? 1 : forecast.window) + (use.with_targets ? forecast.horizon : 0);
    std::shared_ptr<const Split> split =
        series_windows(std::make_shared<const WindowInputs>(rows, encoding), whole_series(rows),
                       use.with_targets ? WindowUse::measured : WindowUse::future);
    if (split->rows() == 0) {
      throw file_error(rows.source, 0,
                       fmt::format("the model needs {} of a series, and there are only {}{}",
                                   counted(least, "row"), with_commas(rows.count),
                                   rows.timeline.starts.size() > 1 ? " of all together" : ""),
                       "give more of the history");
    }
    if (const std::string steps = describe_steps(rows); steps.ends_with(" one step")) {
      warnings.push_back(steps);
    }
    if (const std::string short_ones = describe_short_series(rows, least); !short_ones.empty()) {
      warnings.push_back("left out " + short_ones);
    }
    const bool is_told = encoding.find_input(std::string(series_input::observed)) >= 0;
    if (const std::string short_ones = describe_short_series(rows, forecast.window);
        !short_ones.empty() && forecast.layout.pads && !is_told) {
      warnings.push_back("the window is filled up for " + short_ones);
    }
    const bool looks_ahead = encoding.find_input(std::string(series_input::ahead)) >= 0 ||
                             encoding.find_input(std::string(series_input::statistical)) >= 0;
    if (looks_ahead && !use.with_targets) {
      std::ranges::move(check_known_columns(rows, forecast), std::back_inserter(warnings));
    }
    return split;
  }

  Lines lines() const override { return Lines::steps; }

  /// Windows overlap, so all of many series say little more than some.
  Index most_measured_rows(const Encoding& encoding) const override {
    return encoding.forecast->layout.pads ? 20'000 : 0;
  }
};

}  // namespace

const RowSource& series_source() {
  static const SeriesSource source;
  return source;
}

}  // namespace netkiln
