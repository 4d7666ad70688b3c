#include "formats/sniff/column_survey.hpp"

#include <algorithm>

#include "formats/numbers.hpp"
#include "formats/table/cells.hpp"
#include "formats/table/dates.hpp"

namespace netkiln {
namespace {

/// More different words after the numbers make the cells codes, as seats are.
constexpr std::size_t most_units = 3;

}  // namespace

bool Readings::add(Index line, std::string_view cell, std::optional<double> first,
                   std::optional<double> second) {
  if (first.has_value() != second.has_value()) {
    lean += second ? 1 : -1;
    decided = true;
  } else if (first != second) {
    ambiguous.add(line, cell);
  }
  cells += first || second ? 1 : 0;
  return first || second;
}

void Readings::merge(const Readings& other) {
  cells += other.cells;
  lean += other.lean;
  decided = decided || other.decided;
  ambiguous.merge(other.ambiguous);
}

void FewTexts::add(std::string_view text) {
  if (texts.size() < many && std::ranges::find(texts, text) == texts.end()) {
    texts.emplace_back(text);
  }
}

void FewTexts::merge(const FewTexts& other) {
  std::ranges::for_each(other.texts, [this](const std::string& text) { add(text); });
}

void ColumnSurvey::add_unit(const std::string& unit, const Sighting& seen) {
  const auto known = std::ranges::find(units, unit, &Entries<Sighting>::value_type::first);
  if (known != units.end()) {
    known->second.merge(seen);
  } else if (units.size() <= most_units) {
    units.emplace_back(unit, seen);
  }
}

bool ColumnSurvey::add_date(Index line, std::string_view cell) {
  const auto month_first = written_date(cell, {.day_first = false});
  const auto day_first = written_date(cell, {.day_first = true});
  const std::optional<WrittenDate> date = month_first ? month_first : day_first;
  if (!date) {
    return false;
  }
  dates.add(line, cell, month_first ? std::optional(month_first->days) : std::nullopt,
            day_first ? std::optional(day_first->days) : std::nullopt);
  if (date->has_short_year) {
    short_date.add(line, cell);
    short_years.set(date->year % 100);
  } else {
    year_sum += date->year;
    ++years;
  }
  return true;
}

void ColumnSurvey::add(Index line, std::string_view cell) {
  const std::size_t point = cell.find('.');
  if (const std::optional<double> plain = plain_number(cell)) {
    // Only 1.234 could be a thousand and more. This saves the slow reading for most cells.
    const bool may_group = point != std::string_view::npos && point + 4 == cell.size();
    numbers.add(line, cell, plain,
                may_group ? written_number(cell, true)
                          : (point == std::string_view::npos ? plain : std::nullopt));
    bare.add(line, cell, *plain != 0 ? 1 : 0);
    has_fraction = has_fraction || point != std::string_view::npos;
    has_leading_zero = has_leading_zero || netkiln::has_leading_zero(cell);
  } else if (is_missing_number(cell) || add_date(line, cell)) {
    return;
  } else if (written_time(cell)) {
    ++times;
    return;
  } else {
    const Measure measure = split_unit(cell);
    const auto with_point = written_number(measure.number, false);
    const auto with_comma = written_number(measure.number, true);
    const bool is_number =
        (measure.has_word ? measures : numbers).add(line, cell, with_point, with_comma);
    if (is_number && measure.unit.empty()) {
      bare.add(line, cell, with_point.value_or(with_comma.value_or(0)) != 0 ? 1 : 0);
    } else if (is_number) {
      add_unit(measure.unit, {1, line, std::string(cell)});
    }
    has_fraction = has_fraction || is_number;
    if (!is_number || measure.has_word) {
      ++words;
      different_words.add(cell);
      has_spaced_measure = has_spaced_measure || (is_number && cell[measure.number.size()] == ' ');
      has_many_digits = has_many_digits || (is_number && netkiln::has_many_digits(measure.number));
      return;
    }
  }
  has_many_digits = has_many_digits || netkiln::has_many_digits(cell);
  different_numbers.add(cell);
}

void ColumnSurvey::merge(const ColumnSurvey& other) {
  numbers.merge(other.numbers);
  dates.merge(other.dates);
  measures.merge(other.measures);
  times += other.times;
  words += other.words;
  different_numbers.merge(other.different_numbers);
  different_words.merge(other.different_words);
  for (const auto& [unit, seen] : other.units) {
    add_unit(unit, seen);
  }
  bare.merge(other.bare);
  has_spaced_measure = has_spaced_measure || other.has_spaced_measure;
  has_fraction = has_fraction || other.has_fraction;
  has_leading_zero = has_leading_zero || other.has_leading_zero;
  has_many_digits = has_many_digits || other.has_many_digits;
  short_date.merge(other.short_date);
  short_years |= other.short_years;
  year_sum += other.year_sum;
  years += other.years;
}

bool ColumnSurvey::holds_measures() const {
  const bool are_words =
      std::ranges::all_of(units, [](auto& unit) { return unit.first.size() > 1; });
  const bool is_telling = units.size() == 1
                              ? has_spaced_measure || different_words.are_many()
                              : (has_spaced_measure || are_words) && different_words.are_many();
  return measures.cells > numbers.cells && 20 * (words - measures.cells) <= measures.cells &&
         units.size() <= most_units && is_telling;
}

Column::Kind ColumnSurvey::quantity_kind() const {
  const Index amounts = numbers.cells + measures.cells;
  if (std::max(dates.cells, times) <= amounts) {
    return Column::Kind::number;
  }
  return dates.cells >= times ? Column::Kind::date : Column::Kind::time;
}

Column::Kind ColumnSurvey::kind() const {
  const Index quantities = std::max({numbers.cells, dates.cells, times});
  const Index others = words + numbers.cells + dates.cells + times - quantities;
  const bool few_kinds = different_words.texts.size() <= 3 && different_numbers.are_many();
  const bool are_stray =
      quantities > others && (others == 1 || 20 * others <= quantities || few_kinds);
  const bool are_codes = has_leading_zero && !has_fraction && numbers.cells == quantities;
  return (others == 0 || are_stray || holds_measures()) && !are_codes ? quantity_kind()
                                                                      : Column::Kind::text;
}

}  // namespace netkiln
