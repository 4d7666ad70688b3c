#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "data/alignment.hpp"
#include "data/inherited_encoding.hpp"
#include "data/input_fit.hpp"
#include "data/labels.hpp"
#include "data/series/forecast_encoding.hpp"
#include "data/target_fit.hpp"
#include "data/windows/series_windows.hpp"
#include "data/windows/timeline_preparer.hpp"
#include "support/messages.hpp"
#include "support/text.hpp"

namespace netkiln {
namespace {

LongArray<Index> rows_in(const std::vector<Stretch>& stretches) {
  LongArray<Index> rows;
  for (const Stretch& stretch : stretches) {
    rows.resize(rows.size() + stretch.end - stretch.begin);
    std::iota(rows.end() - (stretch.end - stretch.begin), rows.end(), stretch.begin);
  }
  return rows;
}

class SeriesPreparer : TimelinePreparer {
 public:
  SeriesPreparer(const Experiment& experiment, const DataOptions& options, LoadedData loaded)
      : TimelinePreparer(experiment, options, std::move(loaded), "row") {}

  PreparedData prepare() && {
    prepare_series();
    return finish([this](std::size_t part) { return split_of(part); });
  }

 private:
  void fit_series(const RowSets& sets, std::vector<TargetEncoding> targets) {
    const RawRows& rows = data_.train;
    const Timeline& timeline = rows.timeline;
    const LongArray<Index> trained = rows_in(division_[0]);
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
    encoding_.inputs[0].steps = timeline.window;
    for (TargetEncoding& target : encoding_.targets) {
      if (!target.is_penalty() && timeline.horizon > 1) {
        target.shape = {timeline.horizon, target.targets.width};
      }
    }
    const Column* time = rows.find(Column::Role::order);
    const TimeStep step = time != nullptr ? TimeStep::of(*time, rows) : TimeStep();
    encoding_.forecast = std::make_shared<ForecastEncoding>(ForecastEncoding{
        timeline.window, timeline.horizon, timeline.season > 0 ? timeline.season : step.season(),
        step, timeline.time_names});
  }

  void prepare_series() {
    divide_data();
    std::vector<TargetEncoding> targets = targets_of_kind(
        TargetKind::numbers,
        {"the target of a series is the numbers that follow a window", "use a loss such as mse"});
    if (options_.encoding != nullptr) {
      encoding_ = *options_.encoding;
    }
    const RowSets sets = with_targets(data_, targets);
    if (options_.encoding == nullptr) {
      fit_series(sets, std::move(targets));
    }
    if (options_.keeps_last_rows) {
      prepared_.last_rows = data_.train;
    }
    set_ = {align_inputs(data_.train, encoding_), sets[0].targets};
    const ForecastEncoding& forecast = *encoding_.forecast;
    std::vector<std::string>& lines = prepared_.summary;
    lines = describe_inputs(encoding_, set_.raw);
    for (const TargetEncoding& target : encoding_.targets) {
      lines.push_back(
          describe_target(target) +
          (target.is_penalty() ? "" : ", for the next " + counted(forecast.horizon, "step")));
    }
    if (const Column* id = data_.train.find(Column::Role::id)) {
      lines.push_back(counted(std::ssize(data_.train.timeline.starts), "series", "series") +
                      ", one for each " + in_quotes(id->name));
      if (const auto alike = describe_alike_labels(id->texts, "series")) {
        prepared_.warnings.push_back({.message = *alike,
                                      .hint = "if they mean the same, spell them alike in the file",
                                      .severity = "warning"});
      }
    }
    std::ranges::copy(
        describe_series(data_.train, forecast.step, forecast.window + forecast.horizon),
        std::back_inserter(lines));
  }

  std::shared_ptr<const Split> split_of(std::size_t part) const {
    std::shared_ptr<const Split> split = series_windows(set_, division_[part], encoding_);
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

  RowSet set_;
};

void require_same_step(const RawRows& rows, const TimeStep& trained) {
  const Column* time = rows.find(Column::Role::order);
  if (time == nullptr || rows.count <= std::ssize(rows.timeline.starts)) {
    return;
  }
  const TimeStep step = TimeStep::of(*time, rows);
  const double first = time->cells.at(0);
  const double ratio = (step.after(first, 12) - first) / (trained.after(first, 12) - first);
  const bool is_other_kind =
      (step.unit == TimeStep::Unit::numbers) != (trained.unit == TimeStep::Unit::numbers);
  // A few rows with a gap show no step.
  if (is_other_kind || ratio < 0.6 || (ratio > 1.7 && rows.count > 4)) {
    throw file_error(rows.source, 0,
                     fmt::format("its rows are {} apart, but the model's steps are {} apart",
                                 step.text(), trained.text()),
                     "give rows with times like those of the training file");
  }
}

class SeriesSource : public RowSource {
 public:
  PreparedData prepare(const Experiment& experiment, const DataOptions& options,
                       LoadedData loaded) const override {
    return SeriesPreparer(experiment, options, std::move(loaded)).prepare();
  }

  /// Without targets, the split asks what follows the end of each series.
  std::shared_ptr<const Split> new_split(RowSet& set, const Encoding& encoding,
                                         const NewRowUse& use,
                                         std::vector<std::string>& warnings) const override {
    const RawRows& rows = set.raw;
    const ForecastEncoding& forecast = *encoding.forecast;
    require_same_step(rows, forecast.step);
    for (std::size_t head = 0; use.with_targets && head < encoding.targets.size(); ++head) {
      set.targets.push_back(target_column(encoding.targets[head], rows));
    }
    const Index least = forecast.window + (use.with_targets ? forecast.horizon : 0);
    std::shared_ptr<const Split> split = series_windows(
        set, use.with_targets ? whole_series(rows) : series_futures(rows, forecast.horizon),
        encoding);
    if (split->rows() == 0) {
      throw file_error(rows.source, 0,
                       fmt::format("the model needs {} of a series, and there are only {}{}",
                                   counted(least, "row"), with_commas(rows.count),
                                   rows.timeline.starts.size() > 1 ? " of all together" : ""),
                       "give more of the history");
    }
    std::ranges::copy_if(describe_series(rows, forecast.step, least), std::back_inserter(warnings),
                         [](const std::string& line) { return !line.ends_with(" apart"); });
    return split;
  }

  Lines lines() const override { return Lines::steps; }
};

}  // namespace

const RowSource& series_source() {
  static const SeriesSource source;
  return source;
}

}  // namespace netkiln
