#include "formats/table/quantity_reader.hpp"

#include <fmt/format.h>

#include "formats/table/dates.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

/// Reads by the known way, or else by both if they agree.
template <class Read>
std::optional<double> read_either(std::optional<bool> way, Read read) {
  const std::optional<double> value = read(way.value_or(false));
  return way || value == read(true) ? value : std::nullopt;
}

std::optional<double> date_in(std::string_view cell, const ColumnSchema& column) {
  return read_either(column.day_first, [&](bool day_first) -> std::optional<double> {
    const auto date = written_date(cell, {day_first, column.first_year.value_or(1900)});
    if (!date || (date->has_short_year && !column.first_year)) {
      return std::nullopt;
    }
    return date->days;
  });
}

}  // namespace

std::optional<double> QuantityReader::number(std::string_view cell, const ColumnSchema& column) {
  const Measure measure = split_unit(cell);
  const auto value = read_either(column.decimal_comma,
                                 [&](bool comma) { return written_number(measure.number, comma); });
  if (!value && column.known != nullptr && !column.known->empty()) {
    const std::optional<bool> truth = written_truth(cell);
    return truth ? std::optional<double>(*truth) : std::nullopt;
  }
  const bool has_its_unit =
      measure.unit == column.unit || (measure.unit.empty() && (column.unit != "%" || value == 0));
  return value && has_its_unit && fits(measure.number, column) ? value : std::nullopt;
}

double QuantityReader::read_slowly(std::string_view cell, const ColumnSchema& column,
                                   Index line) const {
  if (cell.empty() || missing_.lists(cell)) {
    return NAN;
  }
  if (const std::optional<double> plain = plain_number(cell); plain && missing_.lists(*plain)) {
    return NAN;
  }
  const std::optional<double> value =
      column.kind == Column::Kind::number
          ? number(cell, column)
          : (column.kind == Column::Kind::date ? date_in(cell, column) : written_time(cell));
  if (value) {
    return missing_.lists(*value) ? NAN : *value;
  }
  if (!is_missing_number(cell)) {
    throw refusal(cell, column, line);
  }
  return NAN;
}

InputError QuantityReader::refusal(std::string_view cell, const ColumnSchema& column,
                                   Index line) const {
  const bool is_date = column.kind == Column::Kind::date;
  const char* kind = is_date ? "dates" : (column.kind == Column::Kind::time ? "times" : "numbers");
  const bool looks_like_date = written_date(cell, {true}) || written_date(cell, {false});
  const bool is_respelled = is_quantity(cell) && !written_time(cell) && looks_like_date == is_date;
  return file_error(path_, line,
                    fmt::format("column {} must hold {}, but here it has {}",
                                in_quotes(column.name), kind, in_quotes(cell)),
                    is_respelled
                        ? fmt::format("spell it like the others, or correct dataset.{}",
                                      is_date ? "dates" : "decimal")
                        : fmt::format("correct the cell, list such text in dataset.missing, or {}",
                                      column.role == Column::Role::target
                                          ? "for classes use the loss softmax_cross_entropy, with "
                                            "each of several targets under 'heads'"
                                          : "list the column in dataset.categorical"));
}

}  // namespace netkiln
