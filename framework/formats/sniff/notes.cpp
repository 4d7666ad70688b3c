#include <algorithm>
#include <cctype>
#include <set>

#include "formats/sniff/row_sketch.hpp"
#include "formats/spelling.hpp"
#include "formats/table/cells.hpp"

// A row that merely lacks values is data, and one that was cut short is an error. So notes start
// only after a blank line, or with a cell that its column would not have.

namespace netkiln {
namespace {

/// A column with labels of so many words may hold any sentence.
constexpr Index words_of_prose = 4;

Index words_in_label(const std::string& label) {
  return label.empty() ? 0 : 1 + std::ranges::count(label, ' ');
}

bool has_note_mark(const std::string& label) {
  static const std::set<std::string> openings{"source",   "sources",   "note",    "notes",
                                              "exported", "generated", "printed", "quelle"};
  const std::string first_word = label.substr(0, label.find_first_of(" :"));
  return label.find_first_of("*(#") == 0 || label.starts_with("†") || label.starts_with("©") ||
         label.ends_with(':') ||
         (first_word.size() < label.size() && openings.contains(folded(first_word)));
}

class NoteFinder {
 public:
  explicit NoteFinder(const TableBody& all)
      : usually_filled_((all.filled + all.rows / 2) / std::max<Index>(all.rows, 1)) {
    for (std::size_t i = 0; i < sketched_columns; ++i) {
      numeric_[i] = all.numbers_over_words[i] > 0;
    }
  }

  bool may_be_note(const RowSketch& row) const {
    const bool has_gaps = row.filled < usually_filled_;
    return row.is_uneven || 2 * row.filled <= usually_filled_ ||
           (has_gaps && has_note_mark(row.label)) ||
           (has_words_for_numbers(row) && (has_gaps || has_note_mark(row.label)));
  }

  bool starts_notes(const RowSketch& row, const TableBody& body) const {
    const bool has_letters = std::ranges::any_of(
        row.label, [](unsigned char letter) { return letter > 0x7F || std::isalpha(letter) != 0; });
    if (row.label == "```") {
      return true;
    }
    if (!has_letters || is_quantity(row.label)) {
      return false;
    }
    const bool is_prose = body.most_words >= words_of_prose;
    const bool is_apart = row.line > body.last_line + 1 && (row.is_uneven || !is_prose);
    const bool is_sentence = !is_prose && words_in_label(row.label) > body.most_words + 1;
    return (has_note_mark(row.label) && !body.has_note_marks) ||
           (!has_numbers(row) && (is_apart || is_sentence || has_words_for_numbers(row))) ||
           (is_apart && (is_sentence || row.is_uneven));
  }

 private:
  bool has_numbers(const RowSketch& row) const {
    for (std::size_t i = 0; i < row.amounts.size(); ++i) {
      if (numeric_[i] && !row.words[i] && !std::isnan(row.amounts[i].value)) {
        return true;
      }
    }
    return false;
  }

  bool has_words_for_numbers(const RowSketch& row) const {
    return (row.words & numeric_).any() && !has_numbers(row);
  }

  Index usually_filled_;
  std::bitset<sketched_columns> numeric_;
};

void count_cells(const RowSketch& row, TableBody& body) {
  ++body.rows;
  body.filled += row.filled;
  for (std::size_t i = 0; i < row.amounts.size(); ++i) {
    if (row.words[i]) {
      --body.numbers_over_words[i];
    } else if (!std::isnan(row.amounts[i].value)) {
      ++body.numbers_over_words[i];
    }
  }
}

}  // namespace

void TableBody::add(const RowSketch& row) {
  count_cells(row, *this);
  last_line = row.last_line;
  if (row.mark != RowSketch::Mark::word) {
    most_words = std::max(most_words, words_in_label(row.label));
    has_note_marks = has_note_marks || has_note_mark(row.label);
  }
}

Index count_notes(TableBody body, const std::vector<RowSketch>& tail) {
  TableBody all = body;
  for (const RowSketch& row : tail) {
    if (!row.is_uneven && (row.filled > 1 || row.amounts.size() == 1)) {
      count_cells(row, all);
    }
  }
  const NoteFinder finder(all);
  auto row = std::find_if_not(tail.rbegin(), tail.rend(), [&](const RowSketch& each) {
               return finder.may_be_note(each);
             }).base();
  std::for_each(tail.begin(), row, [&body](const RowSketch& each) { body.add(each); });
  for (; row != tail.end() && (body.rows == 0 || !finder.starts_notes(*row, body)); ++row) {
    body.add(*row);
  }
  return tail.end() - row;
}

}  // namespace netkiln
