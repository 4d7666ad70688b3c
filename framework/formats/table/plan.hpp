#pragma once

#include <netkiln/formats.hpp>
#include <optional>
#include <string>
#include <vector>

#include "formats/table/layout.hpp"

namespace netkiln {

/// One column of a file that is read, and how.
struct ColumnPlan {
  /// What a text column is read for.
  enum class Purpose { categories, indices, pictures };

  Index position = 0;
  std::string name = {};
  Column::Role role = Column::Role::input;
  /// Not set until the column's cells have been surveyed, unless something else decides it.
  std::optional<Column::Kind> kind = {};
  /// The column is not text, whatever its cells look like.
  bool is_quantity = false;
  /// Its cells decided its kind, so one that would have changed it does not fit.
  bool is_guessed = false;
  /// Not set while no cell has shown them, and then a cell that depends on them does not fit.
  std::optional<bool> decimal_comma = {};
  std::optional<bool> day_first = {};
  std::optional<int> first_year = {};
  std::string unit = {};
  /// Its values need 64 bits.
  bool is_wide = false;
  /// For a trained model: the texts that it knows.
  const std::vector<std::string>* known = nullptr;
  Purpose purpose = Purpose::categories;
  /// For a trained model's pictures: the column that they are to be like.
  const Column* like = nullptr;
};

using TablePlan = std::vector<ColumnPlan>;

/// The columns that the options choose.
TablePlan plan_table(const TableLayout& layout, const TableOptions& options,
                     const DataRequest& request);

/// A table stands for an array by having a column for each of its values, and then its targets.
void describe_as_table(RawRows& like);

/// The columns of other rows, by name or else by position, which may add to `layout.names`. Those
/// that order the rows are read only if it `needs_time`.
TablePlan plan_table_like(TableLayout& layout, const NewRows& wanted, bool needs_time);

}  // namespace netkiln
