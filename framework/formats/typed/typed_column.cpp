#include "formats/typed/typed_column.hpp"

#include <fmt/format.h>

#include "formats/series/calendar.hpp"
#include "formats/spelling.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

constexpr std::int64_t missing_integer = std::numeric_limits<std::int64_t>::min();

const char* plural_of(Column::Kind kind) {
  if (kind == Column::Kind::number) {
    return "numbers";
  }
  return kind == Column::Kind::date ? "dates" : "times";
}

}  // namespace

Column::Kind TypedColumn::kind() const {
  if (type == Type::days || type == Type::hours) {
    return type == Type::days ? Column::Kind::date : Column::Kind::time;
  }
  return is_text() ? Column::Kind::text : Column::Kind::number;
}

Index TypedColumn::width() const {
  Index count = 1;
  for (const Index extent : shape) {
    count *= extent;
  }
  return count;
}

Cells TypedColumn::numbers(Index first_row) const {
  if (type == Type::i64) {
    throw file_error(given_source, 0, "an array cannot be of 64-bit integers",
                     "give floats, doubles or bytes");
  }
  const Cells all{type == Type::f32 ? Cells::Type::f32
                                    : (type == Type::u8 ? Cells::Type::u8 : Cells::Type::f64),
                  values, step()};
  return all.from(first_row * all.stride);
}

void TypedColumn::copy_numbers(Index first_row, std::span<double> out,
                               const std::string& source) const {
  const Index distance = step();
  if (type == Type::i64) {
    const std::int64_t* wholes = static_cast<const std::int64_t*>(values) + first_row * distance;
    for (Index row = 0; row < std::ssize(out); ++row) {
      const std::int64_t whole = wholes[row * distance];
      out[row] = whole == missing_integer ? NAN : static_cast<double>(whole);
    }
    return;
  }
  numbers(first_row).visit([&](const auto* given) {
    for (Index row = 0; row < std::ssize(out); ++row) {
      out[row] = given[row * distance];
      if (is_too_large(out[row])) {
        if (!std::isinf(out[row])) {
          throw unusable_number(first_row + row, out[row], source);
        }
        out[row] = NAN;
      }
    }
  });
}

std::string_view TypedColumn::text(Index row) const {
  const std::string_view cell = bytes(row);
  if (!is_ascii(cell) && !is_utf8(cell)) {
    throw file_error(given_source, row + 1, "a text of " + in_quotes(name) + " is not UTF-8",
                     "convert it first");
  }
  return trimmed(cell);
}

std::string TypedColumn::spelled(Index row) const {
  if (is_text()) {
    return std::string(text(row));
  }
  if (type == Type::i64) {
    const std::int64_t whole = static_cast<const std::int64_t*>(values)[row * step()];
    return whole == missing_integer ? "" : std::to_string(whole);
  }
  const Cells cells = numbers(row);
  const double value = cells.at(0);
  if (std::isnan(value)) {
    return {};
  }
  if (type == Type::days) {
    return TimeStep{TimeStep::Unit::seconds, 1}.time_text(value);
  }
  if (type == Type::hours) {
    const Index seconds = std::llround(value * 3600);
    return fmt::format("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
  }
  return cells.visit([](const auto* first) { return fmt::format("{}", *first); });
}

void TypedColumn::require_sound() const {
  constexpr Index most_values = Index{1} << 31;
  const auto refusal = [this](const std::string& fault, const char* hint) {
    return file_error(given_source, 0, fmt::format("column {} {}", in_quotes(name), fault), hint);
  };
  if (values == nullptr) {
    throw refusal("has a null pointer for its values", "point it to the first row");
  }
  Index count = 1;
  for (const Index extent : shape) {
    if (extent < 1 || extent > most_values || (count *= extent) > most_values) {
      throw refusal(fmt::format("has an axis of length {}", extent),
                    "give the shape of one row, with 1 to 2^31 values");
    }
  }
  if (stride != 0 && stride < count) {
    throw refusal(fmt::format("has a stride of {}, but {} a row", stride, counted(count, "value")),
                  "count it in values, or leave it 0 for rows without gaps");
  }
}

void TypedColumn::require_one_value() const {
  if (width() != 1) {
    throw file_error(given_source, 0,
                     fmt::format("column {} has {} a row, but the model takes one", in_quotes(name),
                                 counted(width(), "value")),
                     "give each of the table's columns by its own name");
  }
}

void TypedColumn::require_kind(Column::Kind wanted, const std::string& source) const {
  if ((type == Type::days || type == Type::hours) && kind() != wanted) {
    throw file_error(source, 0,
                     fmt::format("column {} must hold {}, but has {}", in_quotes(name),
                                 plural_of(wanted), plural_of(kind())),
                     "convert it first");
  }
}

InputError TypedColumn::unusable_number(Index row, double number, const std::string& source) const {
  return file_error(source, row + 1,
                    fmt::format("{} has a value that is {}", in_quotes(name),
                                std::isnan(number) ? "NaN" : "infinite or too large for 32 bits"),
                    "replace it or leave out its row");
}

}  // namespace netkiln
