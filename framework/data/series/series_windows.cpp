#include "data/series/series_windows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <netkiln/host.hpp>

namespace netkiln {
namespace {

class SeriesWindows : public Split {
 public:
  SeriesWindows(std::shared_ptr<const WindowInputs> inputs, const std::vector<Stretch>& stretches,
                WindowUse use)
      : inputs_(std::move(inputs)),
        use_(use),
        runs_(window_runs(inputs_->rows, stretches, forecast_, use,
                          encoding_.find_input(std::string(series_input::observed)) >= 0)) {
    const auto& channels = encoding_.inputs[0].columns;
    for (const TargetEncoding& head : encoding_.targets) {
      std::vector<Index>& targets = heads_.emplace_back();
      for (const std::string& name : head.columns) {
        targets.push_back(
            std::ranges::find_if(
                channels, [&name](const auto& encoder) { return encoder->column().name == name; }) -
            channels.begin());
      }
    }
    for (const WindowRun& run : runs_) {
      for (const SeriesHistory& history : inputs_->targets) {
        Index row = run.first.start;
        while (row < run.end && !(history.at(row) < 0)) {
          ++row;
        }
        facts_.push_back({history.naive_error(run.first.start, run.end_of_past), row});
      }
      has_weights_ = has_weights_ || run.weight != 1;
    }
  }

  Index rows() const override {
    return runs_.empty() ? 0 : runs_.back().first_window + runs_.back().count;
  }
  bool has_gaps(Index /*head*/) const override { return true; }
  bool has_weights() const override { return has_weights_; }
  bool has_scales() const override { return true; }
  Index file_row(Index row) const override { return origin_of(row).row - 1; }
  std::string series_of(Index row) const override {
    return series_name(inputs_->rows, file_row(row));
  }

  std::shared_ptr<const Split> with_all_rows() const override {
    return series_windows(inputs_, whole_series(inputs_->rows), use_);
  }

  void gather_input(Index input, std::span<const Index> chosen, Tensor values) const override {
    for (Index i = 0; i < std::ssize(chosen); ++i) {
      inputs_->write(input, origin_of(chosen[i]), &values(i, 0));
    }
  }

  void gather_target(Index head, std::span<const Index> chosen, Tensor values) const override {
    const Index width = std::ssize(heads_[head]);
    for (Index i = 0; i < std::ssize(chosen); ++i) {
      const Index end = run_of(chosen[i]).end;
      write_steps(head, chosen[i], values.row(i), [&](Index target, Index row) {
        return row < end ? inputs_->targets[target].at(row) : NAN;
      });
      for (Index at = 0; at < values.width && width > 1; ++at) {
        values(i, at - at % width) = std::isnan(values(i, at)) ? NAN : values(i, at - at % width);
      }
    }
  }

  void gather_weights(std::span<const Index> chosen, std::span<float> weights) const override {
    std::ranges::transform(chosen, weights.begin(),
                           [this](Index row) { return run_of(row).weight; });
  }

  void gather_scales(Index head, std::span<const Index> chosen,
                     Rows<RowScale> scales) const override {
    for (Index i = 0; i < std::ssize(chosen); ++i) {
      const Origin origin = origin_of(chosen[i]);
      const Index run = &run_of(chosen[i]) - runs_.data();
      for (Index column = 0; column < scales.width; ++column) {
        const Index target = heads_[head][column];
        const SeriesFacts& facts = facts_[run * inputs_->targets.size() + target];
        RowScale& scale = scales(i, column) = inputs_->scale(target, origin);
        scale.naive_error = facts.naive_error;
        if (forecast_.layout.keeps_sign && facts.first_negative >= origin.row) {
          scale.lowest = 0;
        }
      }
    }
  }

  std::vector<Guess> guesses() const override {
    std::vector<Guess> all{{"last_value", "the last value"}};
    if (forecast_.season > 0) {
      all.push_back({"last_season", fmt::format("the last season of {} steps", forecast_.season)});
    }
    if (forecast_.layout.pads) {
      all.push_back({"theta", "by the Theta method"});
    }
    return all;
  }

  void gather_guess(Index guess, Index head, std::span<const Index> chosen,
                    Tensor values) const override {
    const std::string name = guesses().at(guess).name;
    parallel_for(std::ssize(chosen), [&](Index i) {
      const Origin origin = origin_of(chosen[i]);
      std::vector<double> theta;
      write_steps(head, chosen[i], values.row(i), [&](Index target, Index row) {
        if (name != "theta") {
          return repeated(target, origin, row, name == "last_season" ? forecast_.season : 1);
        }
        if (row == origin.row) {
          theta = inputs_->theta(target, origin);
        }
        return theta[row - origin.row];
      });
    });
    std::ranges::replace_if(
        values.all(), [](float value) { return std::isnan(value); }, 0.0F);
  }

 private:
  /// Of one target of one run's series.
  struct SeriesFacts {
    double naive_error;
    Index first_negative;
  };

  const WindowRun& run_of(Index window) const {
    return *std::prev(std::ranges::upper_bound(runs_, window, {}, &WindowRun::first_window));
  }

  Origin origin_of(Index window) const {
    const WindowRun& run = run_of(window);
    return {run.first.start, run.first.stop, run.first.row + window - run.first_window};
  }

  /// A series with less than a season behind it gives its last value. Where steps are rows, the
  /// one before stands in for a missing one, as in the inputs.
  double repeated(Index target, Origin origin, Index row, Index period) const {
    const SeriesHistory& history = inputs_->targets[target];
    if (!forecast_.layout.pads && origin.row - origin.start >= period) {
      origin.row += (row - origin.row) % period + 1 - period;
      return history.repeated(origin, origin.row, 1);
    }
    return history.repeated(origin, row, origin.row - origin.start >= period ? period : 1);
  }

  /// Writes `value_of(target, row)` for a head's targets and each step of the horizon in turn, as
  /// the model is to give it.
  template <class Value>
  void write_steps(Index head, Index window, std::span<float> out, const Value& value_of) const {
    const Origin origin = origin_of(window);
    const TargetEncoding& shared = encoding_.targets[head];
    const Index width = std::ssize(heads_[head]);
    for (Index column = 0; column < width; ++column) {
      const Index target = heads_[head][column];
      const RowScale scale = shared.scale.empty()
                                 ? inputs_->scale(target, origin)
                                 : RowScale{shared.offset[column], shared.scale[column]};
      for (Index step = 0; step < forecast_.horizon; ++step) {
        const double value = (value_of(target, origin.row + step) - scale.offset) / scale.scale;
        out[step * width + column] =
            static_cast<float>(std::isnan(value) ? value : std::clamp(value, -1e12, 1e12));
      }
    }
  }

  std::shared_ptr<const WindowInputs> inputs_;
  const Encoding& encoding_ = inputs_->encoding;
  const ForecastEncoding& forecast_ = inputs_->forecast;
  WindowUse use_;
  std::vector<WindowRun> runs_;
  /// By run and then by target.
  std::vector<SeriesFacts> facts_;
  /// For each head, the positions of its targets among the dataset's.
  std::vector<std::vector<Index>> heads_;
  bool has_weights_ = false;
};

}  // namespace

std::shared_ptr<const Split> series_windows(std::shared_ptr<const WindowInputs> inputs,
                                            const std::vector<Stretch>& stretches, WindowUse use) {
  return std::make_shared<const SeriesWindows>(std::move(inputs), stretches, use);
}

}  // namespace netkiln
