#pragma once

#include <string>
#include <vector>

#include "report/columns.hpp"

namespace netkiln {

struct TableRow {
  enum class Mark { none, best, tied, baseline };

  Mark mark = Mark::none;
  std::vector<std::string> cells = {};

  /// `*` for the best, and `≈` for one that cannot be told from it.
  std::string symbol() const;
};

/// A study as people read it, in any format: a row for each group, best first, and one for each
/// baseline.
struct StudyTable {
  std::vector<std::string> headings;
  /// An `l` or an `r` for each column.
  std::string alignment;
  /// The column that the rows are sorted by, if it is below the number of columns.
  std::size_t ranked_column = -1;
  std::vector<TableRow> rows;
  /// Sentences that say how the rows were ranked and tested, and what their runs warned of.
  std::vector<std::string> notes;
};

/// Whatever is chosen, it shows which runs are left out and what the others warned of.
StudyTable table_of(const Study& study, const TableChoice& choice = {});

/// "1 diverged, 2 pending": the members that are in no mean.
std::string unfinished_text(const Group& group);

/// What a group is called in a legend.
std::string group_label(const Study& study, const Group& group);

}  // namespace netkiln
