#pragma once

#include "formats/table/rows.hpp"

// Every guess about a table is made in this folder, and ends in a TableSchema.

namespace netkiln {

/// Goes through these phases, of which each obeys what `options` states:
///
///   1. the dialect and the header, from the first rows (layout.hpp)
///   2. the columns' roles, which the options or a trained model give (table/plan.hpp)
///   3. totals and notes (skipped_rows.hpp)
///   4. each column's kind, unit and spelling, and its missing marks (kinds.hpp)
///
/// For a file that a run has recorded, `request.schemas` takes the place of 1, 3 and 4.
class TableSniffer {
 public:
  /// Does the first two. `like` is set for rows that are to be like others, and `usual` is then how
  /// those were spelled. `like` and `options` must last. Throws InputError.
  TableSniffer(const std::string& path, const TableOptions& options, const DataRequest& request,
               const NewRows* like = nullptr, TableFormat usual = {});

  /// These go on to the third phase and to the last, on the first megabyte or on all rows. They
  /// throw InputError.
  const TableLayout& layout(bool only_start);
  TableSchema sniff(bool only_start);
  /// Whether the rows that the start's schema gave leave no doubt that it is the whole file's.
  bool holds_for(const TableSchema& schema, const TableRows& read) const;

  const TablePlan& roles() const { return roles_; }

 private:
  const TableOptions& options_;
  TableFormat usual_;
  TableLayout layout_;
  TablePlan roles_;
  /// The columns of a recorded file.
  TablePlan recorded_;
  bool knows_skipped_rows_ = false;
};

}  // namespace netkiln
