#pragma once

#include <cmath>
#include <netkiln/columns.hpp>
#include <span>

namespace netkiln {

/// What messages call rows that come from memory. A row's number stands in the place of a line's.
inline const std::string given_source = "the given rows";

/// A column of new rows that lies in the caller's memory.
struct GivenColumn {
  enum class Type { f32, f64, u8, text };

  /// Empty for one array that has all the inputs' values, one after another.
  std::string_view name;
  Type type;
  /// A text is a `const char*` in UTF-8. Null and NaN are missing values.
  const void* values;
  /// Of one row. Empty for one value.
  std::span<const Index> shape = {};
  /// How many values lie from the start of one row to the next, or 0 if there is no gap.
  Index stride = 0;
  /// For sequences that are padded to `shape`: how many steps each row has.
  const Index* lengths = nullptr;

  /// How many values a row has.
  Index width() const;
  Index step() const { return stride > 0 ? stride : width(); }
  /// Its numbers from this row on, without a copy.
  Cells numbers(Index first_row) const;
  /// A text as it is, or empty if it is missing.
  std::string_view bytes(Index row) const {
    const char* start = static_cast<const char* const*>(values)[row * step()];
    return start != nullptr ? start : "";
  }
  /// The same without the spaces around it. Throws InputError unless it is UTF-8.
  std::string_view text(Index row) const;
  /// Throws InputError if it cannot describe any memory.
  void require_sound() const;
};

/// For 32 bits, to which the model rounds it.
inline bool is_too_large(double number) {
  return std::abs(number) > std::numeric_limits<float>::max();
}

}  // namespace netkiln
