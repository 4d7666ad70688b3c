#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <nlohmann/json.hpp>
#include <optional>

#include "data/encoders/cycles.hpp"
#include "data/encoders/kinds.hpp"
#include "data/statistics.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

/// A column whose deviation is this many times its usual one is flattened by far values.
constexpr double flattening = 4;
constexpr Index bins_when_flattened = 8;
/// In usual deviations from the median: where the far values begin.
constexpr double fence = 6;
/// With a mean of more deviations than this, rounding to 32 bits would cost the values'
/// differences.
constexpr double large_offset = 64;

/// Half of the edges are quantiles of the values and half of the distinct values, so that a column
/// that is mostly zeros still gets bins for the rest.
std::vector<double> quantile_edges(const SortedSample& sample, Index bins) {
  std::vector<double> edges;
  for (Index i = 0; i <= bins && bins >= 2 && sample.distinct.size() >= 3; ++i) {
    const std::vector<double>& values = i % 2 == 0 ? sample.values : sample.distinct;
    edges.push_back(values[i * (std::ssize(values) - 1) / bins]);
  }
  return edges;
}

/// The last values before the far ones, so that no bin has both.
std::array<double, 2> fence_edges(const SortedSample& sample) {
  const std::vector<double>& values = sample.distinct;
  const double middle = values[(values.size() - 1) / 2];
  const double reach = fence * sample.usual_deviation();
  return {*std::ranges::lower_bound(values, middle - reach),
          *std::prev(std::ranges::upper_bound(values, middle + reach))};
}

/// A number, date or time becomes (value - mean) / deviation, then a value for each bin, then
/// whether it is missing, and last a date's place in the cycles of the calendar.
class NumberEncoder : public Encoder {
 public:
  explicit NumberEncoder(const Fitting& fitting) : Encoder(fitting.column) {
    const Cells& cells = fitting.column.cells;
    const RunningMoments& moments = fitting.moments;
    mean_ = moments.mean();
    deviation_ = moments.divisor();
    is_empty_ = moments.count() == 0;
    marks_missing_ =
        !is_empty_ && !fitting.is_channel && moments.count() < std::ssize(fitting.rows);
    if (fitting.contains_far_values) {
      range_ = {moments.lowest(), moments.highest()};
    }
    double detail = deviation_;
    if (fitting.contains_far_values || fitting.bins > 0) {
      const SortedSample sample(cells, fitting.rows);
      is_flattened_ = fitting.contains_far_values && sample.distinct.size() >= 3 &&
                      moments.deviation() > flattening * sample.usual_deviation();
      edges_ =
          quantile_edges(sample, std::max(fitting.bins, is_flattened_ ? bins_when_flattened : 0));
      if (is_flattened_) {
        std::ranges::copy(fence_edges(sample), std::back_inserter(edges_));
        mean_ = sample.median();
        detail = sample.usual_deviation();
      }
    }
    is_wide_ = cells.type == Cells::Type::f64 && std::abs(mean_) > large_offset * detail;
    if (fitting.uses_calendar && column_.kind == Column::Kind::date && !fitting.is_channel) {
      cycles_ = cycles_of(cells, fitting.rows);
    }
    settle();
  }

  NumberEncoder(const Column& column, const nlohmann::json& json)
      : Encoder(column),
        mean_(json.at("mean")),
        deviation_(json.at("deviation")),
        edges_(json.at("edges").get<std::vector<double>>()),
        marks_missing_(json.at("marks_missing")),
        is_wide_(json.value("wide", false)),
        is_empty_(json.value("empty", false)) {
    if (json.contains("range")) {
      range_ = json.at("range").get<std::array<double, 2>>();
    }
    for (const std::string& name : json.value("cycles", std::vector<std::string>())) {
      cycles_.push_back(cycle_named(name));
    }
    settle();
  }

  void save(nlohmann::json& json) const override {
    json.update({{"mean", mean_},
                 {"deviation", deviation_},
                 {"edges", edges_},
                 {"marks_missing", marks_missing_}});
    if (range_) {
      json["range"] = *range_;
    }
    for (const Cycle& cycle : cycles_) {
      json["cycles"].push_back(std::string(cycle.name));
    }
    if (is_wide_) {
      json["wide"] = true;
    }
    if (is_empty_) {
      json["kind"] = kind_word(Column::Kind::number);
      json["empty"] = true;
    }
  }

  Shape shape() const override {
    Index width = first_cycle();
    for (const Cycle& cycle : cycles_) {
      width += cycle.width();
    }
    return {width};
  }

  std::string describe() const override {
    if (is_empty_ || is_constant()) {
      return is_empty_ ? "empty" : "constant";
    }
    const std::string bins = edges_.empty() ? "" : fmt::format(", {} bins", edges_.size() - 1);
    std::string parts;
    for (const Cycle& cycle : cycles_) {
      parts.append(parts.empty() ? "; also its " : ", ").append(cycle.gives);
    }
    return fmt::format("{} {:.{}g}, std {:.4g}{}{}{}", is_flattened_ ? "median" : "mean", mean_,
                       is_wide_ ? 12 : 5, deviation_, bins,
                       is_flattened_ ? " for its outliers" : "", parts);
  }

  ColumnGather bind(const Column& cells) const override {
    if (is_empty_) {
      return [](std::span<const Index> rows, float* out, Index stride) {
        for (Index i = 0; i < std::ssize(rows); ++i) {
          out[i * stride] = 0;
        }
      };
    }
    ColumnGather trend = is_wide_ ? bind_as<double>(cells.cells) : bind_as<float>(cells.cells);
    if (cycles_.empty()) {
      return trend;
    }
    return
        [this, trend, dates = cells.cells](std::span<const Index> rows, float* out, Index stride) {
          trend(rows, out, stride);
          for (Index i = 0; i < std::ssize(rows); ++i) {
            write_cycles(cycles_, dates.at(rows[i]), out + i * stride + first_cycle());
          }
        };
  }

  void review(const Column& cells, Index count, Index first_row, Surprises& found) const override {
    if (is_empty_) {
      return;
    }
    require_same_unit(cells, count);
    for (Index row = 0; row < count && !is_constant(); ++row) {
      if (const double value = cells.cells.at(row); value < bounds_[0] || value > bounds_[1]) {
        found.add(first_row + row, fmt::format("{:.12g}", value));
      }
    }
  }

  std::string explain(const Surprises& found) const override {
    LongArray<Index> rows = found.rows;
    std::ranges::for_each(rows, [](Index& row) { ++row; });
    const std::string where = fmt::format(
        "{} {}{}", found.count > 1 ? "rows" : "row", fmt::join(rows, ", "),
        found.count > std::ssize(rows) ? fmt::format(" and {} more", found.count - std::ssize(rows))
                                       : "");
    if (column_.kind != Column::Kind::number) {
      return fmt::format("column {} lies far outside what training saw in {}; it is clipped",
                         in_quotes(column_.name), where);
    }
    const std::array<double, 2> seen = range_.value_or(bounds_);
    return fmt::format(
        "column {} has {} in {}, far outside the {:.7g} to {:.7g} of training; it is clipped to "
        "between {:.7g} and {:.7g}",
        in_quotes(column_.name), fmt::join(found.values, ", "), where, seen[0], seen[1], bounds_[0],
        bounds_[1]);
  }

  /// A date is none, so that its trend can go on past the training rows.
  std::optional<Index> bins() const override {
    // Within 0 and 1, only those two values vary so much.
    const bool is_flag =
        range_ == std::array{0.0, 1.0} && deviation_ * deviation_ > 0.999 * mean_ * (1 - mean_);
    return is_empty_ || is_constant() || is_flag || column_.kind == Column::Kind::date
               ? std::nullopt
               : std::optional(std::max<Index>(std::ssize(edges_) - 1, 0));
  }

  Adjustment adjustment() const override {
    if (!range_) {
      return {};
    }
    return {1, static_cast<float>((bounds_[0] - mean_) / deviation_),
            static_cast<float>((bounds_[1] - mean_) / deviation_)};
  }

  int first_year() const override {
    const double middle = range_ ? ((*range_)[0] + (*range_)[1]) / 2 : mean_;
    const double year = 1970 + std::floor((is_flattened_ ? mean_ : middle) / 365.2425);
    return column_.kind == Column::Kind::date
               ? static_cast<int>(std::clamp(year, 1000.0, 9000.0)) - 50
               : 0;
  }

 private:
  bool is_constant() const { return range_ && (*range_)[0] == (*range_)[1]; }

  Index first_cycle() const {
    return std::max<Index>(std::ssize(edges_), 1) + (marks_missing_ ? 1 : 0);
  }

  /// Rounds what was fitted as encoding will, and derives the rest.
  void settle() {
    const auto round = [this](double& value) {
      value = is_wide_ ? value : static_cast<float>(value);
    };
    round(mean_);
    round(deviation_);
    std::ranges::for_each(edges_, round);
    std::ranges::sort(edges_);
    edges_.erase(std::unique(edges_.begin(), edges_.end()), edges_.end());
    edges_.resize(edges_.size() > 2 ? edges_.size() : 0);
    if (range_) {
      // Time goes on, so later dates are expected.
      const auto [lowest, highest] = *range_;
      const double margin = (highest - lowest) * (column_.kind == Column::Kind::date ? 1 : 0.5);
      bounds_ = {std::max(bounds_[0], lowest - margin), std::min(bounds_[1], highest + margin)};
    }
    column_.cells.type = is_empty_ ? Cells::Type::f32 : Cells::Type::f64;
    // Any cell will do where training had none, and words for true and false where it had 0 and 1.
    column_.kind = is_empty_ ? Column::Kind::text : column_.kind;
    if (range_ ? *range_ == std::array{0.0, 1.0} : deviation_ <= 0.5) {
      column_.texts = {"0", "1"};
    }
  }

  template <class Real>
  ColumnGather bind_as(const Cells& cells) const {
    return cells.visit([&](const auto* values) -> ColumnGather {
      return [values, cells, edges = std::vector<Real>(edges_.begin(), edges_.end()),
              mean = Real(mean_), deviation = Real(deviation_), low = Real(bounds_[0]),
              high = Real(bounds_[1]),
              marks = marks_missing_](std::span<const Index> rows, float* out, Index stride) {
        const Index bins = std::max<Index>(std::ssize(edges) - 1, 0);
        const Real* edge = edges.data();
        for (const Index row : rows) {
          const auto cell = static_cast<Real>(values[row * cells.stride]);
          const Real value = std::isnan(cell) ? mean : std::min(std::max(cell, low), high);
          out[0] = static_cast<float>((value - mean) / deviation);
#pragma omp simd
          for (Index bin = 0; bin < bins; ++bin) {
            const Real rise = (value - edge[bin]) / (edge[bin + 1] - edge[bin]);
            const Real floored = rise > 0 ? rise : 0;
            out[1 + bin] = static_cast<float>(floored < 1 ? floored : 1);
          }
          if (marks) {
            out[1 + bins] = std::isnan(cell) ? 1 : 0;
          }
          out += stride;
        }
      };
    });
  }

  /// A unit may be left out, unless that makes a percentage of what looks like a fraction.
  void require_same_unit(const Column& cells, Index count) const {
    if (cells.unit == column_.unit || !range_) {
      return;
    }
    constexpr double largest_fraction = 2;
    const double highest = moments_of(cells.cells, all_rows(count)).highest();
    const bool were_fractions = (*range_)[1] <= largest_fraction;
    const bool clashes = cells.unit.empty()
                             ? column_.unit == "%" && !were_fractions && highest > 0 && highest < 1
                             : !column_.unit.empty() || (cells.unit == "%" && were_fractions);
    if (clashes) {
      const auto describe = [](const std::string& unit) {
        return unit.empty() ? "plain fractions" : "numbers in " + in_quotes(unit);
      };
      throw InputError(
          fmt::format("column {} has {}, but in training it had {}", in_quotes(column_.name),
                      describe(cells.unit), describe(column_.unit)),
          "write it as the training file does");
    }
  }

  double mean_ = 0;
  double deviation_ = 1;
  std::vector<double> edges_;
  bool marks_missing_ = false;
  std::vector<Cycle> cycles_;
  /// It is centred before it is rounded to 32 bits.
  bool is_wide_ = false;
  bool is_empty_ = false;
  bool is_flattened_ = false;
  /// Of the training rows, if values far outside it are held within `bounds_`.
  std::optional<std::array<double, 2>> range_;
  std::array<double, 2> bounds_{std::numeric_limits<float>::lowest(),
                                std::numeric_limits<float>::max()};
};

}  // namespace

EncoderPointer fit_numbers(const Fitting& fitting) {
  return std::make_shared<NumberEncoder>(fitting);
}

EncoderPointer load_numbers(const Column& column, const nlohmann::json& json) {
  return std::make_shared<NumberEncoder>(column, json);
}

}  // namespace netkiln
