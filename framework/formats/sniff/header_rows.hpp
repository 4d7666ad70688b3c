#pragma once

#include <set>

#include "formats/sniff/dialect.hpp"

namespace netkiln {

/// A header that may be several of a sample's rows: groups above names, and units below them.
class HeaderRows {
 public:
  /// It starts as the row at `start`. `known` has names as `name_key` gives them.
  HeaderRows(const std::vector<SampleRow>& rows, Index start, Index width,
             const std::set<std::string>& known);

  /// Takes the rows above that tell more columns apart, or with `count` until it has so many.
  void grow_up(std::optional<Index> count);
  /// Takes the rows below that have words where the columns have numbers, unless they are `data`.
  /// Those that tell no more columns apart are units.
  void grow_down(std::optional<Index> count, const std::vector<SkippedRows>& data);
  /// Takes rows below, whatever they hold, until it has so many.
  void fill_down(Index count);
  /// Whether each column has a name of its own that is no number. The first one needs none.
  bool names_every_column() const;
  Index name_rows() const { return bottom - top + 1 - std::ssize(unit_rows); }

  /// The first and the last of its rows.
  Index top;
  Index bottom;
  std::vector<Index> unit_rows;
  /// Empty for a column that has none.
  std::vector<std::string> names;

 private:
  std::vector<std::string> cells_of(Index row) const;
  bool is_known(const std::string& name) const;
  std::vector<std::string> joined(const std::vector<std::string>& upper,
                                  const std::vector<std::string>& lower, bool prefers_lower) const;
  Index merit(const std::vector<std::string>& candidates) const;
  bool has_words_above_numbers(Index row) const;
  bool has_years_below_groups(Index row) const;

  const std::vector<SampleRow>& rows_;
  Index width_;
  const std::set<std::string>& known_;
};

}  // namespace netkiln
