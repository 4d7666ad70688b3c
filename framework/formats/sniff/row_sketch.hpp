#pragma once

#include <bitset>
#include <cmath>
#include <limits>
#include <netkiln/shape.hpp>
#include <string>
#include <string_view>
#include <vector>

// What tells a row of data from a total or a note.

namespace netkiln {

/// Of a wider table, half of these are its first columns and half its last.
inline constexpr std::size_t sketched_columns = 64;

struct Amount {
  double value = NAN;
  /// The worth of its last digit that is not a zero at the end.
  double step = 1;
};

struct RowSketch {
  /// How likely the row's texts make it a total.
  enum class Mark { none, gaps, word };

  Index line = 0;
  Index last_line = 0;
  std::vector<Amount> amounts = {};
  /// The cells that are neither missing nor a bare number.
  std::bitset<sketched_columns> words = {};
  Index filled = 0;
  bool is_uneven = false;
  Mark mark = Mark::none;
  /// The start of its first filled cell, unless that is a number, and that cell's column.
  std::string label = {};
  std::size_t label_column = 0;
};

/// What some rows have in one column.
struct Tally {
  double sum = 0;
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();
  double step = std::numeric_limits<double>::infinity();
  Index filled = 0;
  Index nonzero = 0;
};

struct RowTallies {
  Index rows = 0;
  std::vector<Tally> columns = {};

  void add(const RowSketch& row);
  void add(const RowTallies& other);
};

/// A row, and those just above it that were too many to keep one by one.
struct KeptRow {
  RowSketch row;
  RowTallies above = {};
};

/// "Total" or "Mean" as the whole of a cell, or as its first or last word.
enum class TotalWord { none, within, statistic, total };
TotalWord total_word_in(std::string_view cell);

/// The lines of the subtotals and totals. Unless the rows are the `whole` table, it gives those
/// that may turn out to be such.
std::vector<Index> find_totals(const std::vector<KeptRow>& rows, bool whole);

/// What the rows above a table's last few are like.
struct TableBody {
  Index rows = 0;
  Index filled = 0;
  /// For each column, its numbers less its words.
  std::vector<Index> numbers_over_words = std::vector<Index>(sketched_columns);
  Index last_line = 0;
  /// Of the rows' labels.
  Index most_words = 0;
  bool has_note_marks = false;

  void add(const RowSketch& row);
};

/// How many of the table's last rows are notes. `body` has all rows before those of `tail`.
Index count_notes(TableBody body, const std::vector<RowSketch>& tail);

}  // namespace netkiln
