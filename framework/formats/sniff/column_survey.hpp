#pragma once

#include <bitset>
#include <netkiln/columns.hpp>
#include <netkiln/option_traits.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace netkiln {

/// How many cells are of some sort, and the first of them.
struct Sighting {
  Index count = 0;
  Index line = 0;
  std::string text;

  void add(Index at, std::string_view cell, Index more = 1) {
    if (count == 0) {
      line = at;
      text = cell;
    }
    count += more;
  }
  void merge(const Sighting& other) { add(other.line, other.text, other.count); }
};

/// Evidence for one of two readings: point or comma, and month or day first.
struct Readings {
  Index cells = 0;
  /// Cells that only the second reading fits, less those that only the first does.
  Index lean = 0;
  bool decided = false;
  Sighting ambiguous;

  /// Returns whether either reading fits.
  bool add(Index line, std::string_view cell, std::optional<double> first,
           std::optional<double> second);
  void merge(const Readings& other);
  std::optional<bool> verdict() const { return decided ? std::optional(lean > 0) : std::nullopt; }
};

/// Counts different texts, but only up to a number that is already "many".
struct FewTexts {
  static constexpr std::size_t many = 21;
  std::vector<std::string> texts;

  void add(std::string_view text);
  void merge(const FewTexts& other);
  bool are_many() const { return texts.size() == many; }
};

/// What the cells of one column look like.
struct ColumnSurvey {
  Readings numbers;
  Readings dates;
  Index times = 0;
  Index words = 0;
  FewTexts different_numbers;
  FewTexts different_words;

  /// Cells that are a number and a word, such as "12 kg". They also count as `words`.
  Readings measures;
  bool has_spaced_measure = false;
  /// The first few units, words and symbols alike, and the numbers but 0 that have none.
  Entries<Sighting> units;
  Sighting bare;

  bool has_fraction = false;
  bool has_leading_zero = false;
  bool has_many_digits = false;
  Sighting short_date;
  std::bitset<100> short_years;
  /// The sum and the count of the years that have four digits.
  double year_sum = 0;
  Index years = 0;

  void add(Index line, std::string_view cell);
  void merge(const ColumnSurvey& other);

  /// The words after the numbers are units, so the column holds quantities.
  bool holds_measures() const;
  /// What most of its cells are, if it is not text.
  Column::Kind quantity_kind() const;
  /// A few words among numbers are mistakes, which reading then reports with their line.
  Column::Kind kind() const;

 private:
  void add_unit(const std::string& unit, const Sighting& seen);
  bool add_date(Index line, std::string_view cell);
};

}  // namespace netkiln
