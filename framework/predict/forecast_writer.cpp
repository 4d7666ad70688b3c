#include "predict/answer_writer.hpp"
#include "predict/forecast_columns.hpp"

namespace netkiln {
namespace {

class ForecastWriter : public TableWriter {
 public:
  ForecastWriter(const Network& network, const AnswerTable& table)
      : forecast_(*network.encoding.forecast), columns_(forecast_columns(network, table)) {
    headings_.push_back({time_heading(forecast_), Column::Kind::text});
    for (const ForecastColumn& column : columns_) {
      headings_.push_back({column.heading});
    }
  }

  bool wrote(std::string_view start) const override {
    const std::string line(start.substr(0, start.find('\n') + 1));
    return line == header_of(headings_) || line.substr(line.find(',') + 1) == header_of(headings_);
  }

  void add_cells(const NewSplit& rows, Index first, Index count, CellSink& cells) const override {
    const Column* time = rows.raw.find(Column::Role::order);
    for (Index row = 0; row < count; ++row) {
      const Index last = rows.split->file_row(first + row);
      for (Index step = 1; step <= forecast_.horizon; ++step) {
        cells.add_id(rows.raw, last);
        cells.add_text(time != nullptr ? forecast_.step.time_text(
                                             forecast_.step.after(time->cells.at(last), step))
                                       : std::to_string(step));
        for (const ForecastColumn& column : columns_) {
          cells.add_number(column.value(row, step), column.part->detail);
        }
        cells.end_row();
      }
    }
  }

 private:
  const ForecastEncoding& forecast_;
  std::vector<ForecastColumn> columns_;
};

}  // namespace

std::vector<ForecastColumn> forecast_columns(const Network& network, const AnswerTable& table) {
  std::vector<ForecastColumn> columns;
  for (const AnswerPart& part : table.parts()) {
    const TargetEncoding& target = network.heads[part.output].target;
    for (Index i = 0; i < std::ssize(target.columns); ++i) {
      const std::string stem = headed_name(target.head, "prediction");
      columns.push_back({target.columns[i],
                         target.columns.size() > 1 ? stem + '_' + target.columns[i] : stem, &part,
                         i, std::ssize(target.columns)});
    }
  }
  return columns;
}

std::string time_heading(const ForecastEncoding& forecast) {
  const std::vector<std::string>& names = forecast.time_names;
  return names.size() == 1 ? names[0] : (names.empty() ? "step" : "time");
}

std::unique_ptr<TableWriter> forecast_writer(const Network& network, const AnswerTable& table) {
  return std::make_unique<ForecastWriter>(network, table);
}

}  // namespace netkiln
