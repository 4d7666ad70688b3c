#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "data/sources/dialogue.hpp"
#include "data/sources/row_source.hpp"
#include "formats/spelling.hpp"
#include "predict/answer_writer.hpp"

namespace netkiln {
namespace {

struct CsvCells : CellSink {
  void add_text(std::string_view given) override {
    const std::string cell = csv_cell(std::string(given));
    // A reader of CSV may drop the spaces around a cell that has no quotes.
    text += trimmed(cell) == cell ? cell : '"' + cell + '"';
    text += ',';
  }

  /// With as many digits as 32 bits keep of its distance from the targets' mean.
  void add_number(double number, double detail) override {
    if (detail > 0 && !std::isnan(number)) {
      const int digits = 7 + static_cast<int>(std::log10(std::max(std::abs(number) / detail, 1.0)));
      fmt::format_to(std::back_inserter(text), "{:.{}g}", number, std::min(digits + 1, 17));
    } else if (!std::isnan(number)) {
      fmt::format_to(std::back_inserter(text), "{}", static_cast<float>(number));
    }
    text += ',';
  }

  void end_row() override {
    // A line with nothing on it would be no row to most readers.
    if (text == "," || text.ends_with("\n,")) {
      text.insert(text.size() - 1, "\"\"");
    }
    text.back() = '\n';
  }

  std::string text;
};

}  // namespace

void CellSink::add_id(const RawRows& rows, Index row) {
  for (const Column& id : rows.columns) {
    if (id.role != Column::Role::id) {
      continue;
    }
    if (const double value = id.cells.at(row); std::isnan(value)) {
      add_text("");
    } else {
      const auto whole = static_cast<Index>(value);
      add_text(id.kind == Column::Kind::text ? id.texts[whole] : std::to_string(whole));
    }
  }
}

std::vector<Heading> TableWriter::headings_for(const RawRows& rows) const {
  std::vector<Heading> all;
  for (const Column* id : rows.with(Column::Role::id)) {
    all.push_back({id->name, Column::Kind::text});
  }
  all.insert(all.end(), headings_.begin(), headings_.end());
  return all;
}

std::string TableWriter::header_of(const std::vector<Heading>& headings) {
  CsvCells cells;
  for (const Heading& heading : headings) {
    cells.add_text(heading.name);
  }
  cells.end_row();
  return cells.text;
}

void TableWriter::add(const NewSplit& rows, Index first, Index count, const Sink& write) {
  CsvCells cells;
  if (!std::exchange(has_header_, true)) {
    cells.text = header_of(headings_for(rows.raw));
  }
  add_cells(rows, first, count, cells);
  write(cells.text);
}

std::unique_ptr<TableWriter> table_writer(const Network& network, const AnswerTable& table) {
  if (source_of(network.encoding).lines() == RowSource::Lines::steps) {
    return forecast_writer(network, table);
  }
  if (is_dialogue(network.encoding)) {
    return dialogue_writer(network);
  }
  return answers_each_token(network) ? token_writer(network, table) : row_writer(network, table);
}

}  // namespace netkiln
