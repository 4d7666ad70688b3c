#include "predict/given_rows.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "formats/column_names.hpp"
#include "support/files.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

void append_quoted(std::string_view cell, std::string& table) {
  std::string text(cell);
  replace_every(text, "\"", "\"\"");
  table += '"' + text + "\",";
}

std::string as_table(std::span<const GivenColumn> columns, Index rows) {
  std::string table;
  for (const GivenColumn& column : columns) {
    require_one_value(column);
    append_quoted(column.name, table);
  }
  table += "--row\n";
  for (Index row = 0; row < rows; ++row) {
    for (const GivenColumn& column : columns) {
      if (column.type == GivenColumn::Type::text) {
        append_quoted(column.text(row), table);
      } else {
        table += number_text(column.numbers(0), row) + ',';
      }
    }
    // A row of nothing but missing values would be skipped.
    table += "1\n";
  }
  return table;
}

}  // namespace

const std::string& input_name(const Column& column) {
  return column.name.empty() ? column.field : column.name;
}

GivenRows::GivenRows(const Predictor& predictor) {
  for (const InputEncoding& input : predictor.read_encoding().inputs) {
    for (const auto& encoder : input.columns) {
      cells_.emplace_back(*encoder, predictor.dataset.value());
      rows_.columns.push_back(encoder->column());
    }
  }
  matched_.resize(cells_.size());
}

void GivenRows::match(std::span<const GivenColumn> columns) {
  if (columns.size() == 1 && columns[0].name.empty()) {
    cut_array(columns[0]);
    return;
  }
  if (positions_.empty() || !std::ranges::equal(columns, names_, {}, &GivenColumn::name)) {
    find_names(columns);
  }
  for (std::size_t i = 0; i < matched_.size(); ++i) {
    matched_[i] = columns[positions_[i]];
  }
}

void GivenRows::find_names(std::span<const GivenColumn> columns) {
  std::vector<std::string> names;
  for (const GivenColumn& column : columns) {
    names.emplace_back(column.name);
  }
  std::map<std::string, ColumnNames> lookups;
  std::vector<Index> positions;
  std::vector<std::string> absent;
  for (const Column& wanted : rows_.columns) {
    const std::string& name = input_name(wanted);
    positions.push_back(lookups.try_emplace(wanted.field, names).first->second.take(name));
    absent.insert(absent.end(), positions.back() < 0 ? 1 : 0, name);
  }
  if (!absent.empty()) {
    throw file_error(
        given_source, 0, "there is no column " + some_of(absent),
        names.empty() ? "give one for each input" : "their columns are " + some_of(names, 12));
  }
  for (const Column& wanted : rows_.columns) {
    if (lookups.at(wanted.field).take(input_name(wanted)) >= 0) {
      throw file_error(given_source, 0,
                       "more than one column could be " + in_quotes(input_name(wanted)),
                       "leave out the others");
    }
  }
  names_ = std::move(names);
  positions_ = std::move(positions);
}

void GivenRows::cut_array(const GivenColumn& array) {
  if (matched_.size() == 1) {
    matched_[0] = array;
    matched_[0].name = input_name(cells_[0].wanted());
    return;
  }
  Index width = 0;
  for (const GivenCells& cells : cells_) {
    const Column& wanted = cells.wanted();
    if (array.type == GivenColumn::Type::text || wanted.kind == Column::Kind::prose ||
        (wanted.kind == Column::Kind::text && !wanted.texts.empty())) {
      throw file_error(given_source, 0, "texts cannot be a part of one array for all the inputs",
                       "give each column by its name");
    }
    width += wanted.shape.size();
  }
  if (array.width() != width) {
    throw file_error(
        given_source, 0,
        fmt::format("a row has {}, but the model takes {}", counted(array.width(), "value"), width),
        "give the inputs in their order, or each by its name");
  }
  Cells rest = array.numbers(0);
  for (std::size_t i = 0; i < matched_.size(); ++i) {
    const Column& wanted = cells_[i].wanted();
    matched_[i] = {input_name(wanted), array.type, rest.data, wanted.shape.dims, rest.stride};
    rest = rest.from(wanted.shape.size());
  }
}

bool GivenRows::read(Index first, Index count) {
  rows_.count = count;
  bool is_alike = true;
  for (std::size_t i = 0; i < cells_.size(); ++i) {
    is_alike = cells_[i].read(matched_[i], first, count, rows_.columns[i]) && is_alike;
  }
  return is_alike;
}

RawRows read_given_series(const Predictor& predictor, std::span<const GivenColumn> columns,
                          Index rows) {
  RawRows series;
  read_table_text(predictor, as_table(columns, rows), given_source, false,
                  [&series](RawRows read) { series = std::move(read); });
  if (series.timeline.starts.size() > 1) {
    throw file_error(given_source, 0,
                     fmt::format("they are of {} series", series.timeline.starts.size()),
                     "give one series at a time");
  }
  return series;
}

}  // namespace netkiln
