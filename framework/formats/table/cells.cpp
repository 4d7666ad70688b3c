#include "formats/table/cells.hpp"

#include <algorithm>
#include <array>
#include <netkiln/shape.hpp>

#include "formats/numbers.hpp"
#include "formats/spelling.hpp"
#include "formats/table/dates.hpp"

namespace netkiln {
namespace {

constexpr std::size_t longest_unit = 12;
constexpr Index float_digits = 7;

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_one_of(std::string_view cell, std::initializer_list<std::string_view> words) {
  return cell.size() <= 9 && std::ranges::count(words, folded(cell)) > 0;
}

/// A letter, or a sign such as ° or µ.
bool starts_word(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || static_cast<unsigned char>(c) > 0x7F;
}

}  // namespace

bool is_missing_text(std::string_view cell) {
  return is_one_of(cell, {"", "na", "n/a", "nan", "null", "?", "<na>", "\\n", "#n/a", "#div/0!",
                          "#value!", "#num!", "#ref!"});
}

bool is_missing_number(std::string_view cell) {
  const std::string_view unsigned_cell = cell.substr(cell.find_first_of("+-") == 0 ? 1 : 0);
  return is_missing_text(cell) || cell.find_first_not_of("-.*#") == std::string_view::npos ||
         is_one_of(unsigned_cell, {"none", "nat", "nan", "n.a.", "–", "—", "inf", "infinity", "∞"});
}

bool is_quantity(std::string_view cell) {
  return written_number(cell, false) || written_number(cell, true) ||
         written_date(cell, {.day_first = true}) || written_date(cell, {.day_first = false}) ||
         written_time(cell);
}

std::optional<bool> written_truth(std::string_view cell) {
  if (is_one_of(cell, {"true", "yes", "t", "y", "1", "1.0"})) {
    return true;
  }
  return is_one_of(cell, {"false", "no", "f", "n", "0", "0.0"}) ? std::optional(false)
                                                                : std::nullopt;
}

Measure split_unit(std::string_view cell) {
  for (const std::string_view symbol : number_symbols) {
    if (cell.find(symbol) != std::string_view::npos) {
      return {cell, std::string(symbol)};
    }
  }
  const std::size_t start = std::ranges::find_if(cell, starts_word) - cell.begin();
  const std::string_view number = trimmed(cell.substr(0, start));
  const std::string_view word = trimmed(cell.substr(start));
  // Only the last character may be a digit, as in m2.
  if (number.empty() || !is_digit(number.back()) || word.empty() || word.size() > longest_unit ||
      std::any_of(word.begin(), word.end() - 1, is_digit) || written_number(cell, false) ||
      written_number(cell, true)) {
    return {cell};
  }
  std::string unit = folded(word);
  if (unit.size() > 2 && unit.ends_with('s') && unit.find('/') == std::string::npos) {
    unit.pop_back();
  }
  return {number, unit, true};
}

bool has_many_digits(std::string_view cell) {
  if (std::ssize(cell) <= float_digits) {
    return false;
  }
  Index digits = 0;
  Index significant = 0;
  for (const char c : cell) {
    if (c == 'e' || c == 'E') {
      break;
    }
    digits += is_digit(c) && (digits > 0 || c != '0') ? 1 : 0;
    significant = is_digit(c) && c != '0' ? digits : significant;
  }
  return significant > float_digits;
}

bool has_leading_zero(std::string_view cell) {
  return cell.size() > 1 && cell[0] == '0' && std::ranges::all_of(cell, is_digit);
}

std::vector<std::string> missing_marks_of(const Value& options, const std::string& column) {
  std::vector<std::string> marks;
  const auto add_marks = [&marks](const Value& section) {
    if (const Value* missing = section.find("missing")) {
      std::ranges::transform(missing->items, std::back_inserter(marks), &Value::text);
    }
  };
  add_marks(options);
  if (const Value* columns = options.find("columns")) {
    for (const Value& own : columns->items) {
      if (name_key(own.key) == name_key(column)) {
        add_marks(own);
      }
    }
  }
  return marks;
}

MissingMarks::MissingMarks(const std::vector<std::string>& option) {
  constexpr std::string_view negation = "not ";
  for (const std::string& text : option) {
    // "not known" is itself a mark.
    if (text.starts_with(negation) && is_missing_text(text.substr(negation.size()))) {
      kept_.push_back(folded(text.substr(negation.size())));
      continue;
    }
    texts_.push_back(text);
    if (const auto number = written_number_either_way(text)) {
      values_.push_back(*number);
    } else if (const auto date = written_date(text, {})) {
      values_.push_back(date->days);
    }
  }
}

bool MissingMarks::lists(std::string_view cell) const {
  return std::ranges::find(texts_, cell) != texts_.end();
}

bool MissingMarks::lists(double value) const {
  return std::ranges::find(values_, value) != values_.end();
}

bool MissingMarks::keeps(std::string_view cell) const {
  return std::ranges::count(kept_, folded(cell)) > 0;
}

}  // namespace netkiln
