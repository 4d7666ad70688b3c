#include "formats/sniff/header_rows.hpp"

#include <algorithm>
#include <map>

#include "formats/numbers.hpp"
#include "formats/spelling.hpp"
#include "formats/table/cells.hpp"

namespace netkiln {
namespace {

constexpr Index most_header_rows = 5;

/// Also with a unit, or as the bound of a measurement. "[1]" and "[10^3 t]" are units.
bool is_amount(const std::string& cell) {
  return !cell.starts_with('[') &&
         (is_quantity(cell) || split_unit(cell).has_word || cell.find_first_of("<>") == 0);
}

bool is_bracketed(const std::string& cell) {
  return cell.find_first_of("([") == 0 && cell.find_last_of(")]") + 1 == cell.size();
}

bool is_year(const std::string& cell) {
  const double number = plain_number(cell).value_or(0);
  return cell.size() == 4 && number >= 1800 && number <= 2100;
}

std::map<std::string, Index> name_counts(const std::vector<std::string>& names) {
  std::map<std::string, Index> counts;
  for (const std::string& name : names) {
    ++counts[name];
  }
  return counts;
}

}  // namespace

HeaderRows::HeaderRows(const std::vector<SampleRow>& rows, Index start, Index width,
                       const std::set<std::string>& known)
    : top(start), bottom(start), rows_(rows), width_(width), known_(known) {
  names = cells_of(start);
}

std::vector<std::string> HeaderRows::cells_of(Index row) const {
  std::vector<std::string> cells = rows_[row].cells;
  cells.resize(width_);
  return cells;
}

bool HeaderRows::is_known(const std::string& name) const { return known_.contains(name_key(name)); }

/// A group's name stands above its first column or above all of them, and goes before their own.
/// Any other column takes one of its two names. A name that the experiment uses comes first.
std::vector<std::string> HeaderRows::joined(const std::vector<std::string>& upper,
                                            const std::vector<std::string>& lower,
                                            bool prefers_lower) const {
  std::map<std::string, Index> uses = name_counts(upper);
  std::vector<std::string> result;
  std::string group;
  for (Index i = 0; i < width_; ++i) {
    const std::string& above = upper[i];
    const std::string& below = lower[i];
    group = above.empty() ? group : above;
    const std::string both = group.empty() || group == below ? below : (group + ' ').append(below);
    const bool is_in_group = above.empty() || uses[above] > 1 ||
                             (i + 1 < width_ && upper[i + 1].empty() && !lower[i + 1].empty());
    if (below.empty() || (is_known(above) && uses[above] == 1)) {
      result.push_back(above);
    } else if (is_known(below) && !is_known(both) && !uses.contains(below)) {
      result.push_back(below);
    } else if (is_in_group || is_known(both)) {
      result.push_back(both);
    } else {
      result.push_back(prefers_lower ? below : above);
    }
  }
  return result;
}

/// The different names, of which the known ones count twice. The first column needs none.
Index HeaderRows::merit(const std::vector<std::string>& candidates) const {
  Index points = candidates[0].empty() ? 1 : 0;
  for (const std::string& name : std::set(candidates.begin(), candidates.end())) {
    points += name.empty() ? 0 : (is_known(name) ? 2 : 1);
  }
  return points;
}

/// A row of data can have a word among numbers too, but then it has numbers or texts as others do.
bool HeaderRows::has_words_above_numbers(Index row) const {
  const std::vector<std::string> cells = cells_of(row);
  std::set<std::string> words;
  bool has_texts = false;
  for (Index column = 0; column < width_; ++column) {
    const std::string& cell = cells[column];
    if (is_missing_number(cell) || cell == names[column]) {
      continue;
    }
    Index numbers_over_texts = 0;
    for (Index other = row + 1; other < std::ssize(rows_); ++other) {
      const std::vector<std::string>& below = rows_[other].cells;
      if (column < std::ssize(below) && !is_missing_number(below[column]) &&
          below != rows_[row].cells) {
        if (below[column] == cell || is_amount(cell)) {
          return false;
        }
        numbers_over_texts += is_amount(below[column]) ? 1 : -1;
      }
    }
    if (numbers_over_texts > 0) {
      words.insert(cell);
    } else {
      has_texts = has_texts || !is_bracketed(cell);
    }
  }
  return words.size() > 1 || (words.size() == 1 && (!has_texts || is_bracketed(*words.begin())));
}

bool HeaderRows::has_years_below_groups(Index row) const {
  const auto has_only_years = [this](Index which) {
    const std::vector<std::string> cells = cells_of(which);
    const auto years = std::ranges::count_if(cells, is_year);
    return years > 1 && years == std::ranges::count_if(cells, is_amount);
  };
  return row + 1 < std::ssize(rows_) && has_only_years(row) && !has_only_years(row + 1) &&
         merit(joined(names, cells_of(row), false)) > merit(names);
}

void HeaderRows::grow_up(std::optional<Index> count) {
  while (top > 0 && bottom - top + 1 < count.value_or(most_header_rows)) {
    const std::vector<std::string>& above = rows_[top - 1].cells;
    const auto filled = std::ssize(above) - std::ranges::count(above, "");
    // A title is one cell at the left, and a header that lacks a name is a mistake.
    if ((filled == 1 && !above[0].empty()) || (filled == std::ssize(above) && filled != width_)) {
      return;
    }
    std::vector<std::string> both = joined(cells_of(top - 1), names, true);
    if (!count && merit(both) <= merit(names)) {
      return;
    }
    names = std::move(both);
    --top;
  }
}

void HeaderRows::grow_down(std::optional<Index> count, const std::vector<SkippedRows>& data) {
  for (Index row = bottom + 1; row < std::min(std::ssize(rows_), top + most_header_rows); ++row) {
    const bool may_join = name_rows() < count.value_or(most_header_rows);
    if (range_with(data, rows_[row].line) != nullptr ||
        !(has_words_above_numbers(row) || (may_join && has_years_below_groups(row)))) {
      return;
    }
    std::vector<std::string> both = joined(names, cells_of(row), false);
    if (may_join && merit(both) > merit(names)) {
      names = std::move(both);
    } else {
      unit_rows.push_back(row);
    }
    bottom = row;
  }
}

void HeaderRows::fill_down(Index count) {
  while (bottom + 1 < std::ssize(rows_) && bottom - top + 1 < count) {
    names = joined(names, cells_of(++bottom), false);
  }
}

bool HeaderRows::names_every_column() const {
  const auto counts = name_counts(names);
  return std::ssize(counts) == width_ && (!counts.contains("") || names[0].empty()) &&
         std::ranges::none_of(names, is_quantity);
}

}  // namespace netkiln
