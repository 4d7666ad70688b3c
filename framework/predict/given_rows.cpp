#include "predict/given_rows.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "formats/column_names.hpp"
#include "support/messages.hpp"

namespace netkiln {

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

void GivenRows::match(std::span<const TypedColumn> columns) {
  if (columns.size() == 1 && columns[0].name.empty()) {
    cut_array(columns[0]);
    return;
  }
  if (positions_.empty() || !std::ranges::equal(columns, names_, {}, &TypedColumn::name)) {
    find_names(columns);
  }
  for (std::size_t i = 0; i < matched_.size(); ++i) {
    matched_[i] = columns[positions_[i]];
  }
}

void GivenRows::find_names(std::span<const TypedColumn> columns) {
  std::vector<std::string> names;
  for (const TypedColumn& column : columns) {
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

void GivenRows::cut_array(const TypedColumn& array) {
  if (matched_.size() == 1) {
    matched_[0] = array;
    matched_[0].name = input_name(cells_[0].wanted());
    return;
  }
  Index width = 0;
  for (const GivenCells& cells : cells_) {
    const Column& wanted = cells.wanted();
    if (array.is_text() || wanted.kind == Column::Kind::prose ||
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

}  // namespace netkiln
