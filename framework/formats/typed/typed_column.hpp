#pragma once

#include <cmath>
#include <netkiln/columns.hpp>
#include <netkiln/error.hpp>
#include <span>

namespace netkiln {

/// What messages call rows that come from memory. A row's number stands in the place of a line's.
inline const std::string given_source = "the given rows";

/// A column whose type says what its values are. They lie in someone else's memory.
struct TypedColumn {
  /// A `text` is a `const char*` in UTF-8, and a `coded` one a 32-bit position in `texts`. `days`
  /// since 1970 and `hours` since midnight are doubles. Null, -1, NaN and the least `i64` are
  /// missing values.
  enum class Type { f32, f64, u8, text, i64, days, hours, coded };

  /// Empty for one array that has all the inputs' values, one after another.
  std::string_view name;
  Type type;
  const void* values;
  /// Of one row. Empty for one value.
  std::span<const Index> shape = {};
  /// How many values lie from the start of one row to the next, or 0 if there is no gap.
  Index stride = 0;
  /// For sequences that are padded to `shape`: how many steps each row has.
  const Index* lengths = nullptr;
  std::span<const std::string_view> texts = {};
  /// Its giver has said that the texts are categories.
  bool is_category = false;
  /// For `days` in UTC that had a time zone: each row's offset in minutes.
  const float* offsets = nullptr;

  bool is_text() const { return type == Type::text || type == Type::coded; }
  /// Text, date, time or number.
  Column::Kind kind() const;
  /// How many values a row has.
  Index width() const;
  Index step() const { return stride > 0 ? stride : width(); }

  /// Its numbers from this row on, without a copy. Throws InputError for `i64`.
  Cells numbers(Index first_row) const;
  /// Copies one number of each row from `first_row` on. As in a file, infinity is a missing value.
  /// Throws InputError for what is too large for 32 bits.
  void copy_numbers(Index first_row, std::span<double> out, const std::string& source) const;
  /// A text as it is, or empty if it is missing.
  std::string_view bytes(Index row) const {
    if (type == Type::coded) {
      const std::int32_t code = static_cast<const std::int32_t*>(values)[row];
      return code >= 0 ? texts[code] : "";
    }
    const char* start = static_cast<const char* const*>(values)[row * step()];
    return start != nullptr ? start : "";
  }
  /// The same without the spaces around it. Throws InputError unless it is UTF-8.
  std::string_view text(Index row) const;
  /// A value of any type as the text that reads as it again, or empty if it is missing.
  std::string spelled(Index row) const;

  /// These throw InputError: if it cannot describe any memory, if a row is not one value, and if it
  /// has dates or times where the others or numbers are wanted.
  void require_sound() const;
  void require_one_value() const;
  void require_kind(Column::Kind wanted, const std::string& source) const;
  InputError unusable_number(Index row, double number, const std::string& source) const;
};

/// Rows that come from memory, or from the file in which a run keeps such rows.
struct TypedTable {
  /// What messages call it.
  std::string source;
  Index rows = 0;
  std::vector<TypedColumn> columns = {};
  /// Keeps alive what the columns point to, unless their giver does.
  std::shared_ptr<const void> owner = {};
};

/// For 32 bits, to which the model rounds it.
inline bool is_too_large(double number) {
  return std::abs(number) > std::numeric_limits<float>::max();
}

}  // namespace netkiln
