#include "formats/series/series_clock.hpp"
#include "predict/answer_writer.hpp"
#include "predict/forecast_columns.hpp"
#include "train/quantiles.hpp"

namespace netkiln {
namespace {

class ForecastWriter : public TableWriter {
 public:
  ForecastWriter(const Network& network, const AnswerTable& table)
      : forecast_(*network.encoding.forecast), columns_(forecast_columns(network, table)) {
    headings_.push_back({time_heading(forecast_), Column::Kind::text});
    for (const ForecastColumn& column : columns_) {
      for (const std::string& heading : column.headings) {
        headings_.push_back({heading});
      }
    }
  }

  /// Whatever ids it starts with, and whatever quantiles it ends with.
  bool wrote(std::string_view start) const override {
    std::string own = header_of({headings_[0], headings_[1]});
    own.back() = ',';
    return (',' + std::string(start.substr(0, start.find('\n'))) + ',').find(',' + own) !=
               std::string::npos &&
           ends_with_answers(start.substr(0, start.find('\n')));
  }

  void add_cells(const NewSplit& rows, Index first, Index count, CellSink& cells) const override {
    const SeriesClock clock(rows.raw);
    for (Index row = 0; row < count; ++row) {
      const Index last = rows.split->file_row(first + row);
      const std::vector<std::string> times = clock.texts_after(last, forecast_.horizon);
      for (Index step = 1; step <= forecast_.horizon; ++step) {
        cells.add_id(rows.raw, last);
        cells.add_text(times[step - 1]);
        for (const ForecastColumn& column : columns_) {
          for (Index level = 0; level < std::ssize(column.headings); ++level) {
            cells.add_number(column.value(row, step, level), column.detail(row));
          }
        }
        cells.end_row();
      }
    }
  }

 private:
  bool ends_with_answers(std::string_view header) const {
    const std::string_view last = header.substr(header.rfind(',') + 1);
    return last == headings_.back().name || last == "prediction" ||
           (last.starts_with('q') && last.find_first_not_of("0123456789.", 1) == last.npos);
  }

  const ForecastEncoding& forecast_;
  std::vector<ForecastColumn> columns_;
};

}  // namespace

std::vector<ForecastColumn> forecast_columns(const Network& network, const AnswerTable& table) {
  std::vector<ForecastColumn> columns;
  for (const AnswerPart& part : table.parts()) {
    const TargetEncoding& target = network.heads[part.output].target;
    for (Index i = 0; i < std::ssize(target.columns); ++i) {
      const std::string ending = target.columns.size() > 1 ? '_' + target.columns[i] : "";
      std::vector<std::string> headings{headed_name(target.head, "prediction") + ending};
      for (const double level : target.targets.quantiles) {
        headings.push_back(headed_name(target.head, quantile_name(level)) + ending);
      }
      columns.push_back({target.columns[i], headings, target.targets.quantiles, &part, i,
                         std::ssize(target.columns)});
    }
  }
  return columns;
}

double ForecastColumn::value(Index row, Index step, Index level) const {
  const Index first = row * part->shape.size() + (step - 1) * width;
  return level == 0 ? part->numbers[first + position]
                    : part->quantiles[first * std::ssize(levels) + (level - 1) * width + position];
}

double ForecastColumn::detail(Index row) const {
  const RowScale own = part->scales.empty() ? RowScale() : part->scales[row * width + position];
  return std::abs(own.offset) > 1024 * own.scale ? own.scale : part->detail;
}

std::string time_heading(const ForecastEncoding& forecast) {
  const std::vector<std::string>& names = forecast.time_names;
  return names.size() == 1 ? names[0] : (names.empty() ? "step" : "time");
}

std::unique_ptr<TableWriter> forecast_writer(const Network& network, const AnswerTable& table) {
  return std::make_unique<ForecastWriter>(network, table);
}

}  // namespace netkiln
