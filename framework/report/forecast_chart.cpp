#include "report/forecast_chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <netkiln/host.hpp>

#include "formats/series/series_layout.hpp"
#include "predict/forecast_columns.hpp"
#include "report/chart_file.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

/// Without zero seconds, or without midnight, so that an axis has room for it.
std::string short_time(std::string time, bool drops_midnight) {
  const std::string_view ending =
      drops_midnight && time.ends_with(" 00:00:00") ? " 00:00:00" : ":00";
  time.resize(time.size() - (time.ends_with(ending) ? ending.size() : 0));
  return time;
}

/// A curve of each column's last values, which a dashed one continues. A unit of x is a season if
/// several are drawn, and otherwise a step; 0 is the earliest time that is drawn.
class ForecastChart : public AnswerWriter {
 public:
  ForecastChart(const Network& network, const AnswerTable& table, std::filesystem::path file)
      : forecast_(*network.encoding.forecast),
        columns_(forecast_columns(network, table)),
        file_(std::move(file)) {}

  bool wrote(std::string_view /*start*/) const override { return true; }

  void add(const NewSplit& rows, Index first, Index count, const Sink& /*write*/) override {
    has_times_ = rows.raw.find(Column::Role::order) != nullptr;
    for (Index row = 0; row < count; ++row) {
      for (const ForecastColumn& column : columns_) {
        if (wanted_++ < std::ssize(chart_palette)) {
          add_curves(rows.raw, rows.split->file_row(first + row), column, row);
        }
      }
    }
  }

  void finish(const Sink& /*write*/) override {
    double origin = std::numeric_limits<double>::max();
    double end = std::numeric_limits<double>::lowest();
    for (const Curve& curve : chart_.curves) {
      origin = std::min(origin, curve.points[0].x);
      end = std::max(end, curve.points.back().x);
    }
    const TimeStep step = forecast_.layout.step;
    const auto season = static_cast<double>(std::max<Index>(forecast_.season, 1));
    const double unit = step.steps_between(origin, end) >= 3 * season ? season : 1;
    for (Curve& curve : chart_.curves) {
      for (CurvePoint& point : curve.points) {
        point.x = step.steps_between(origin, point.x) / unit;
      }
    }
    // Among several, a forecast has the colour of its history.
    for (Curve& curve : std::span(chart_.curves).subspan(1)) {
      curve.colour += wanted_ == 1 ? 1 : 0;
    }
    chart_.x_label = time_heading(forecast_);
    chart_.y_label = columns_.size() == 1 ? one_line(columns_[0].name) : "";
    chart_.x_text = [step, origin, unit](double x) {
      return short_time(step.time_text(step.after(origin, std::llround(x * unit))), unit > 1);
    };
    save_chart(chart_, file_);
    if (wanted_ > std::ssize(chart_palette)) {
      note(fmt::format("it shows the first {} of {}", chart_palette.size(),
                       counted(wanted_, "forecast")));
    }
  }

 private:
  void add_curves(const RawRows& rows, Index last, const ForecastColumn& column, Index row) {
    const Column* time = rows.find(Column::Role::order);
    const std::vector<const Column*> targets = rows.with(Column::Role::target);
    const Cells& values = (*std::ranges::find(targets, column.name, &Column::name))->cells;
    const auto when = [&](Index at) {
      return has_times_ ? time->cells.at(at) : static_cast<double>(at - last);
    };
    const Index shown = std::max<Index>({4 * forecast_.horizon, 3 * forecast_.season, 48});
    const Index start = rows.timeline.starts[series_of_row(rows, last)];
    std::string label = series_name(rows, last);
    if (label.empty() || columns_.size() > 1) {
      label += (label.empty() ? "" : ", ") + column.name;
    }
    Curve history{one_line(label), {}, static_cast<std::size_t>(wanted_ - 1)};
    for (Index at = std::max(start, last + 1 - shown); at <= last; ++at) {
      history.points.push_back({when(at), values.at(at)});
    }
    Curve future{history.label + ", forecast", {history.points.back()}, history.colour, true};
    const Index levels = std::ssize(column.levels);
    Curve band{.points = future.points, .colour = history.colour, .is_band = true};
    for (Index step = 1; step <= forecast_.horizon; ++step) {
      const double x = forecast_.layout.step.after(when(last), step);
      future.points.push_back({x, column.value(row, step)});
      if (levels > 1) {
        const double low = column.value(row, step, 1);
        const double high = column.value(row, step, levels);
        band.points.push_back({x, (low + high) / 2, (high - low) / 2});
      }
    }
    if (levels > 1) {
      chart_.title = fmt::format("The band is the {:.6g}% interval",
                                 100 * (column.levels.back() - column.levels.front()));
    }
    chart_.curves.insert(chart_.curves.end(), {history, future, band});
  }

  const ForecastEncoding& forecast_;
  std::vector<ForecastColumn> columns_;
  std::filesystem::path file_;
  Chart chart_;
  bool has_times_ = false;
  Index wanted_ = 0;
};

}  // namespace

std::unique_ptr<AnswerWriter> forecast_chart(const Network& network, const AnswerTable& table,
                                             const std::filesystem::path& file) {
  return std::make_unique<ForecastChart>(network, table, file);
}

}  // namespace netkiln
