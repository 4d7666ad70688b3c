#pragma once

#include <netkiln/value.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace netkiln {

/// Empty, NA, N/A, NaN, null, ? or a spreadsheet's error, in any letter case.
bool is_missing_text(std::string_view cell);
/// Also what could be a category among texts, but not among numbers: None, infinity, or only
/// dashes, dots or stars.
bool is_missing_number(std::string_view cell);

/// A number, a date or a time, in any of their spellings.
bool is_quantity(std::string_view cell);

/// True, yes, T, Y or 1, and their opposites, in any letter case.
std::optional<bool> written_truth(std::string_view cell);

/// A number's text, and what stands with it: `%`, a currency, or a unit in lower case.
struct Measure {
  std::string_view number;
  std::string unit;
  /// The unit is a word, which `number` is without.
  bool has_word = false;
};
Measure split_unit(std::string_view cell);

/// Whether a number is written with more digits than a 32-bit float keeps.
bool has_many_digits(std::string_view cell);
/// Digits alone that start with a needless 0, as in a postcode.
bool has_leading_zero(std::string_view cell);

/// What a table's checked `options` list as missing in the column of this name.
std::vector<std::string> missing_marks_of(const Value& options, const std::string& column);

/// What the option `missing` adds to the usual marks, and with `not` takes from them.
class MissingMarks {
 public:
  explicit MissingMarks(const std::vector<std::string>& option);

  bool lists(std::string_view cell) const;
  /// A listed number or date matches however it is spelled.
  bool lists(double value) const;
  bool lists_values() const { return !values_.empty(); }
  const std::vector<double>& values() const { return values_; }
  bool keeps(std::string_view cell) const;

 private:
  std::vector<std::string> texts_;
  std::vector<double> values_;
  std::vector<std::string> kept_;
};

}  // namespace netkiln
