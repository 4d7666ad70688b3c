#include "predict/given_column.hpp"

#include <fmt/format.h>

#include "config/yaml_text.hpp"
#include "formats/spelling.hpp"
#include "support/messages.hpp"

namespace netkiln {

Index GivenColumn::width() const {
  Index count = 1;
  for (const Index extent : shape) {
    count *= extent;
  }
  return count;
}

Cells GivenColumn::numbers(Index first_row) const {
  const Cells all{type == Type::f32 ? Cells::Type::f32
                                    : (type == Type::f64 ? Cells::Type::f64 : Cells::Type::u8),
                  values, step()};
  return all.from(first_row * all.stride);
}

std::string_view GivenColumn::text(Index row) const {
  const std::string_view cell = bytes(row);
  if (!is_ascii(cell) && !is_utf8(cell)) {
    throw file_error(given_source, row + 1, "a text of " + in_quotes(name) + " is not UTF-8",
                     "convert it first");
  }
  return trimmed(cell);
}

void GivenColumn::require_sound() const {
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

}  // namespace netkiln
