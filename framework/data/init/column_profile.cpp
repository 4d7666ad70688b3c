#include "data/init/column_profile.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "formats/spelling.hpp"

namespace netkiln {
namespace {

struct ValueCounts {
  Index filled = 0;
  Index different = 0;
  /// Of neighbouring rows.
  Index rises = 0;
  Index falls = 0;
  bool whole = true;
  double span = 0;
};

ValueCounts count_values(const Examples& table, Index column) {
  ValueCounts counts;
  std::vector<float> values;
  for (Index at = column; at < std::ssize(table.inputs); at += table.shape[0]) {
    if (const float value = table.inputs[at]; !std::isnan(value)) {
      counts.rises += !values.empty() && value > values.back() ? 1 : 0;
      counts.falls += !values.empty() && value < values.back() ? 1 : 0;
      counts.whole = counts.whole && value == std::floor(value);
      values.push_back(value);
    }
  }
  counts.filled = std::ssize(values);
  if (counts.whole && !values.empty()) {
    std::ranges::sort(values);
    counts.span = static_cast<double>(values.back()) - values.front();
    counts.different = std::unique(values.begin(), values.end()) - values.begin();
    // Floats cannot tell long ids apart.
    counts.different = std::abs(values[0]) > 0x1p24F ? counts.filled : counts.different;
  }
  return counts;
}

/// "customer", "id" for "CustomerID" and for "customer_id".
std::vector<std::string> words_of(const std::string& name) {
  std::vector<std::string> words;
  unsigned char before = ' ';
  for (const unsigned char letter : name) {
    if (std::isalnum(letter) != 0) {
      if (std::isalnum(before) == 0 || (std::islower(before) != 0 && std::isupper(letter) != 0)) {
        words.emplace_back();
      }
      words.back() += static_cast<char>(std::tolower(letter));
    }
    before = letter;
  }
  return words.empty() ? std::vector<std::string>{""} : words;
}

bool is_among(const std::string& word, std::initializer_list<std::string_view> list) {
  return std::ranges::find(list, word) != list.end();
}

ColumnProfile::Use use_of(const Column& column, const ValueCounts& counts, bool is_first) {
  using Use = ColumnProfile::Use;
  const std::vector<std::string> words = words_of(column.name);
  const bool is_text = column.kind == Column::Kind::text;
  const bool is_unique = counts.filled >= 8 && 10 * counts.different >= 9 * counts.filled;
  const bool is_varied =
      is_unique || (counts.different > 20 && 2 * counts.different > counts.filled);
  std::string stem = name_key(column.name);
  const bool named_id = is_among(words.back(), {"id", "uuid", "guid"}) || words[0] == "id";
  stem.resize(stem.size() - (stem.ends_with("id") ? 2 : 0));
  const bool names_someone = is_among(stem, {"", "patient", "customer", "user", "subject", "client",
                                             "participant", "person", "student", "account"});
  if (column.kind == Column::Kind::date || !counts.whole) {
    return Use::feature;
  }
  if ((names_someone && counts.different >= 10) ||
      (named_id && (is_varied || counts.different > 100 || counts.different == counts.filled))) {
    return Use::id;
  }
  if (is_text) {
    return is_varied ? (is_first && counts.different == counts.filled ? Use::id : Use::none)
                     : Use::category;
  }
  // An id that is not named so comes first, and counts up or has no name at all.
  const bool counts_rows =
      counts.falls == 0 && counts.span + 1 == static_cast<double>(counts.filled);
  const bool is_unnamed = column.name == "column_1" || is_among(words[0], {"unnamed", ""});
  const bool named_number =
      is_among(words.back(), {"index", "row", "no", "nr", "number", "key", "rownames"});
  if (is_unique && ((is_first && counts_rows) ||
                    ((is_unnamed || named_number) && counts.rises > 4 * counts.falls))) {
    return Use::id;
  }
  return named_id ? Use::category : Use::feature;
}

}  // namespace

ColumnProfile profile_column(const Examples& table, Index column) {
  const Column& about = table.columns[column];
  const ValueCounts counts = count_values(table, column);
  const bool is_time =
      about.kind == Column::Kind::date ||
      (about.kind == Column::Kind::number &&
       is_among(words_of(about.name).back(), {"date", "datetime", "timestamp", "year"}));
  if (is_time) {
    const bool is_ordered =
        std::min(counts.rises, counts.falls) == 0 && counts.rises + counts.falls > 1;
    return {.time_order = is_ordered ? (counts.rises > 0 ? 1 : -1) : 0};
  }
  return {use_of(about, counts, about.name == table.file_columns[0])};
}

}  // namespace netkiln
