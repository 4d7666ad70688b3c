#include <fmt/format.h>

#include <algorithm>
#include <netkiln/host.hpp>

#include "formats/spelling.hpp"
#include "predict/answer_writer.hpp"
#include "report/gnuplot.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

/// What a forecast's writers share: the columns that are forecast, and the times of the steps.
class ForecastWriter : public AnswerWriter {
 public:
  ForecastWriter(const Network& network, const AnswerTable& table)
      : forecast_(network.encoding.forecast.value()) {
    for (const AnswerPart& part : table.parts()) {
      const TargetEncoding& target = network.heads[part.output].target;
      for (Index i = 0; i < std::ssize(target.columns); ++i) {
        const std::string stem = headed_name(target.head, "prediction");
        columns_.push_back({target.columns[i],
                            target.columns.size() > 1 ? stem + '_' + target.columns[i] : stem,
                            &part, i, std::ssize(target.columns)});
      }
    }
  }

 protected:
  struct Forecasted {
    std::string name;
    std::string heading;
    const AnswerPart* part;
    Index position;
    Index width;
  };

  /// `step` counts from 1, and `row` within the batch.
  double value(const Forecasted& column, Index row, Index step) const {
    return column.part
        ->numbers[(row * forecast_.horizon + step - 1) * column.width + column.position];
  }

  std::string time_name() const {
    const std::vector<std::string>& names = forecast_.time_names;
    return names.size() == 1 ? names[0] : (names.empty() ? "step" : "time");
  }

  const ForecastEncoding& forecast_;
  std::vector<Forecasted> columns_;
};

class ForecastTable : public ForecastWriter {
 public:
  using ForecastWriter::ForecastWriter;

  bool wrote(std::string_view start) const override {
    const std::string line(start.substr(0, start.find('\n') + 1));
    return line == header() || line.substr(line.find(',') + 1) == header();
  }

  void add(const NewSplit& rows, Index first, Index count, const Sink& write) override {
    const Column* id = rows.raw.find(Column::Role::id);
    const Column* time = rows.raw.find(Column::Role::order);
    std::string text = first > 0 ? "" : (id != nullptr ? csv_cell(id->name) + ',' : "") + header();
    for (Index row = 0; row < count; ++row) {
      const Index last = rows.split->file_row(first + row);
      for (Index step = 1; step <= forecast_.horizon; ++step) {
        text += id_cell(rows.raw, last);
        text += time != nullptr
                    ? forecast_.step.time_text(forecast_.step.after(time->cells.at(last), step))
                    : std::to_string(step);
        text += ',';
        for (const Forecasted& column : columns_) {
          append_number(value(column, row, step), column.part->detail, text);
        }
        text.back() = '\n';
      }
    }
    write(text);
  }

 private:
  std::string header() const {
    std::string text = csv_cell(time_name());
    for (const Forecasted& column : columns_) {
      text += ',' + csv_cell(column.heading);
    }
    return text + '\n';
  }
};

/// Without zero seconds, or without midnight, so that an axis has room for it.
std::string short_time(std::string time, bool drops_midnight) {
  const std::string_view ending =
      drops_midnight && time.ends_with(" 00:00:00") ? " 00:00:00" : ":00";
  time.resize(time.size() - (time.ends_with(ending) ? ending.size() : 0));
  return time;
}

/// A curve of each column's last values, which a dashed one continues. A unit of x is a season if
/// several are drawn, and otherwise a step; 0 is the earliest time that is drawn.
class ForecastChart : public ForecastWriter {
 public:
  ForecastChart(const Network& network, const AnswerTable& table, std::filesystem::path file)
      : ForecastWriter(network, table), file_(std::move(file)) {}

  bool wrote(std::string_view /*start*/) const override { return true; }

  void add(const NewSplit& rows, Index first, Index count, const Sink& /*write*/) override {
    has_times_ = rows.raw.find(Column::Role::order) != nullptr;
    for (Index row = 0; row < count; ++row) {
      for (const Forecasted& column : columns_) {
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
    const TimeStep step = forecast_.step;
    const auto season = static_cast<double>(std::max<Index>(forecast_.season, 1));
    const double unit = step.steps_between(origin, end) >= 3 * season ? season : 1;
    for (Curve& curve : chart_.curves) {
      for (CurvePoint& point : curve.points) {
        point.x = step.steps_between(origin, point.x) / unit;
      }
    }
    // Among several, a forecast has the colour of its history.
    chart_.curves.back().colour += wanted_ == 1 ? 1 : 0;
    chart_.x_label = time_name();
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
  void add_curves(const RawRows& rows, Index last, const Forecasted& column, Index row) {
    const Column* time = rows.find(Column::Role::order);
    const Column* id = rows.find(Column::Role::id);
    const std::vector<const Column*> targets = rows.with(Column::Role::target);
    const Cells& values = (*std::ranges::find(targets, column.name, &Column::name))->cells;
    const auto when = [&](Index at) {
      return has_times_ ? time->cells.at(at) : static_cast<double>(at - last);
    };
    const Index shown = std::max<Index>({4 * forecast_.horizon, 3 * forecast_.season, 48});
    const Index start = *std::prev(std::ranges::upper_bound(rows.timeline.starts, last));
    std::string label = id != nullptr ? id->texts[static_cast<Index>(id->cells.at(last))] : "";
    if (id == nullptr || columns_.size() > 1) {
      label += (label.empty() ? "" : ", ") + column.name;
    }
    Curve history{one_line(label), {}, chart_.curves.size() / 2};
    for (Index at = std::max(start, last + 1 - shown); at <= last; ++at) {
      history.points.push_back({when(at), values.at(at)});
    }
    Curve future{history.label + ", forecast", {history.points.back()}, history.colour, true};
    for (Index step = 1; step <= forecast_.horizon; ++step) {
      future.points.push_back({forecast_.step.after(when(last), step), value(column, row, step)});
    }
    chart_.curves.insert(chart_.curves.end(), {history, future});
  }

  std::filesystem::path file_;
  Chart chart_;
  bool has_times_ = false;
  Index wanted_ = 0;
};

}  // namespace

std::unique_ptr<AnswerWriter> forecast_table(const Network& network, const AnswerTable& table) {
  return std::make_unique<ForecastTable>(network, table);
}

std::unique_ptr<AnswerWriter> forecast_chart(const Network& network, const AnswerTable& table,
                                             const std::filesystem::path& file) {
  return std::make_unique<ForecastChart>(network, table, file);
}

}  // namespace netkiln
