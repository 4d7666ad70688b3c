#include "formats/table/text_column.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "formats/dictionary.hpp"
#include "formats/numbers.hpp"
#include "formats/spelling.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

bool is_gap(const std::string& cell, const ColumnSchema& column, const MissingMarks& missing) {
  const auto number = missing.lists_values() ? written_number_either_way(cell) : std::nullopt;
  if (missing.lists(cell) || (number && missing.lists(*number))) {
    return true;
  }
  if (cell.empty() || !is_missing_text(cell) || missing.keeps(cell)) {
    return cell.empty();
  }
  return column.known != nullptr ? std::ranges::count(*column.known, cell) == 0
                                 : !column.keeps_na || cell != "NA";
}

}  // namespace

TextMeanings interpret_texts(const std::vector<std::string>& cells, const ColumnSchema& column,
                             const TableOptions& options, const MissingMarks& missing) {
  const bool is_name = column.role == Column::Role::id || column.role == Column::Role::group;
  const bool is_target = column.role == Column::Role::target;
  TextMeanings meanings;
  Dictionary texts;
  for (const std::string& cell : cells) {
    const auto label =
        std::ranges::find(options.labels, cell, &Entries<std::string>::value_type::first);
    const bool is_mapped = is_target && label != options.labels.end();
    const bool is_missing = is_name ? cell.empty() : !is_mapped && is_gap(cell, column, missing);
    const std::string& text = is_mapped ? label->second : cell;
    meanings.positions.push_back(
        is_missing ? NAN
                   : static_cast<double>(
                         texts.add(is_name && !options.time ? text : canonical_text(text))));
    const bool is_doubtful = is_target && column.known == nullptr && !is_mapped &&
                             cell.size() > 1 && is_missing_text(cell) && !missing.lists(cell) &&
                             !missing.keeps(cell);
    if (is_doubtful) {
      meanings.note = fmt::format(
          "{} in column {} is taken for {}; if it is {}, set dataset.missing to [{}]",
          in_quotes(cell), in_quotes(column.name), is_missing ? "a missing value" : "a class",
          is_missing ? "a class" : "a missing value", in_quotes((is_missing ? "not " : "") + cell));
    }
  }
  meanings.texts = texts.texts();
  return meanings;
}

}  // namespace netkiln
