#include "formats/sniff/column_profile.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <netkiln/words.hpp>

#include "formats/numbers.hpp"
#include "formats/pictures/listing.hpp"
#include "formats/sniff/short_descriptions.hpp"
#include "formats/spelling.hpp"

namespace netkiln {
namespace {

struct ValueCounts {
  Index filled = 0;
  Index different = 0;
  /// The rows whose value five or more have.
  Index common = 0;
  /// Of neighbouring rows.
  Index rises = 0;
  Index falls = 0;
  bool whole = true;
  double span = 0;
};

/// Counts the rows of each whole value: in a table if their span is short, and otherwise by
/// sorting.
void count_whole_values(const Column& column, Index rows, double lowest, ValueCounts& counts) {
  const bool is_short = counts.span < 2 * static_cast<double>(rows);
  LongArray<Index> rows_alike(is_short ? static_cast<Index>(counts.span) + 1 : 0);
  LongArray<double> values;
  for (Index row = 0; row < rows; ++row) {
    if (const double value = column.cells.at(row); is_short && !std::isnan(value)) {
      ++rows_alike[static_cast<Index>(value - lowest)];
    } else if (!std::isnan(value)) {
      values.push_back(value);
    }
  }
  std::ranges::sort(values);
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (i == 0 || values[i] != values[i - 1]) {
      rows_alike.push_back(0);
    }
    ++rows_alike.back();
  }
  for (const Index count : rows_alike) {
    counts.different += count > 0 ? 1 : 0;
    counts.common += count >= 5 ? count : 0;
  }
}

ValueCounts count_values(const Column& column, Index rows) {
  ValueCounts counts;
  double before = NAN;
  double lowest = HUGE_VAL;
  double highest = -HUGE_VAL;
  for (Index row = 0; row < rows; ++row) {
    if (const double value = column.cells.at(row); !std::isnan(value)) {
      ++counts.filled;
      counts.rises += static_cast<Index>(value > before);
      counts.falls += static_cast<Index>(value < before);
      counts.whole = counts.whole && value == std::floor(value);
      lowest = std::min(lowest, value);
      highest = std::max(highest, value);
      before = value;
    }
  }
  if (counts.whole && counts.filled > 0) {
    counts.span = highest - lowest;
    count_whole_values(column, rows, lowest, counts);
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

/// "customer" for "CustomerID" and for "customer no".
std::string stem_of(const std::string& name) {
  std::string stem = name_key(name);
  for (const std::string_view ending : {"id", "no", "nr", "number", "name"}) {
    if (stem.ends_with(ending) && (ending == "id" || stem != ending)) {
      stem.resize(stem.size() - ending.size());
      break;
    }
  }
  return stem;
}

bool names_someone(const std::string& name) {
  return is_among(stem_of(name), {"",        "patient",     "customer",   "user",       "subject",
                                  "client",  "participant", "person",     "student",    "account",
                                  "speaker", "author",      "writer",     "signer",     "player",
                                  "driver",  "employee",    "member",     "respondent", "household",
                                  "donor",   "volunteer",   "individual", "mouse"});
}

bool names_things(const std::string& name) {
  return is_among(stem_of(name),
                  {"store",  "shop",     "outlet",   "branch",    "product", "item",   "article",
                   "sku",    "brand",    "movie",    "film",      "song",    "artist", "isbn",
                   "town",   "city",     "region",   "location",  "station", "route",  "supplier",
                   "vendor", "merchant", "category", "department"});
}

bool names_pictures(const Column& column) {
  const auto named = std::ranges::count_if(
      column.texts, [](const std::string& text) { return is_named_as_picture(text); });
  return 2 * named > std::ssize(column.texts);
}

/// Words for what only numbers the rows, as people and R and pandas write them.
bool names_a_count(const std::vector<std::string>& words) {
  return is_among(words.back(),
                  {"index",    "idx",     "row",    "no",    "nr",  "num",         "number", "key",
                   "rownames", "rowname", "rownum", "rowid", "obs", "observation", "record", "case",
                   "sample",   "seq",     "serial", "sno",   "sn",  "line"});
}

/// The labels of a few categories may be long, and a name is no sentence.
bool holds_prose(const Column& column, bool is_varied) {
  constexpr Index most_looked_at = 1000;
  constexpr Index many = 100;
  const Index count = std::min(std::ssize(column.texts), most_looked_at);
  Index words = 0;
  for (Index i = 0; i < count; ++i) {
    words += count_words(column.texts[i * std::ssize(column.texts) / count]);
  }
  const bool is_name = is_among(words_of(column.name).back(), {"name", "fullname", "address"});
  return (is_varied || count > 20) &&
         words >= (is_name ? 8 : (is_varied || count > many ? 3 : 5)) * count;
}

ColumnProfile::Use use_of(const Column& column, const ValueCounts& counts, bool counts_rows,
                          bool is_first, Index others) {
  using Use = ColumnProfile::Use;
  const std::vector<std::string> words = words_of(column.name);
  const bool is_unique = counts.filled >= 8 && 10 * counts.different >= 9 * counts.filled;
  const bool is_varied =
      is_unique || (counts.different > 20 && 2 * counts.different > counts.filled);
  const bool named_id = is_among(words.back(), {"id", "uuid", "guid"}) || words[0] == "id";
  const bool named_code =
      is_among(words.back(), {"zip", "zipcode", "postcode", "code", "plz", "phone"});
  if (!counts.whole || column.kind == Column::Kind::time) {
    return Use::feature;
  }
  if (column.kind == Column::Kind::text && holds_prose(column, is_varied)) {
    return Use::prose;
  }
  if ((names_someone(column.name) && counts.different >= 10) ||
      (named_id && (is_varied || counts.different > 100 || counts.different == counts.filled))) {
    return Use::id;
  }
  if (column.kind == Column::Kind::text) {
    const bool is_name = is_among(words.back(), {"name", "fullname"}) && !names_things(column.name);
    const bool has_rare_values = counts.different > 20 && 5 * counts.common < 4 * counts.filled;
    // In a short, wide table, a model learns the rows by their descriptions and neglects the rest.
    const bool has_enough_rows = others < 4 || counts.filled >= 100 * others;
    if (has_rare_values && has_enough_rows && !is_name && !names_pictures(column) &&
        are_short_descriptions(column.texts)) {
      return Use::prose;
    }
    if (!is_varied || (is_first && counts.different == counts.filled)) {
      return is_varied ? Use::id : Use::category;
    }
    const bool is_padded = !named_code && std::ranges::all_of(column.texts, [](auto& text) {
      return text.size() < 6 && plain_number(text);
    });
    // A long tail of rare values does not make the common ones useless.
    return is_padded ? Use::quantity
                     : (5 * counts.common >= counts.filled ? Use::category : Use::none);
  }
  // A column that counts up may be a dose or a time, so only its name can make it an id.
  const bool is_unnamed = column.name == "column_1" || column.name == "X" ||
                          column.name == "...1" || is_among(words[0], {"unnamed", ""});
  if (is_unique && (((is_unnamed || names_a_count(words)) && counts.rises > 4 * counts.falls) ||
                    (is_first && counts_rows && is_among(words.back(), {"n", "i"})))) {
    return Use::id;
  }
  const bool is_code = named_code || (names_things(column.name) && counts.different > 2);
  return named_id || (is_code && !is_varied) ? Use::category : Use::feature;
}

}  // namespace

ColumnProfile profile_column(const Column& column, Index rows, bool is_first, Index others) {
  using Use = ColumnProfile::Use;
  if (column.kind == Column::Kind::prose || column.kind == Column::Kind::array) {
    return {column.kind == Column::Kind::prose ? Use::prose : Use::picture};
  }
  const ValueCounts counts = count_values(column, rows);
  const std::vector<std::string> words = words_of(column.name);
  const bool is_number = column.kind == Column::Kind::number;
  ColumnProfile profile;
  profile.is_time =
      column.kind == Column::Kind::date ||
      (is_number && is_among(words.back(), {"date", "datetime", "timestamp", "year"}));
  profile.may_be_time =
      column.kind == Column::Kind::time || std::ranges::any_of(words, [](const std::string& word) {
        return is_among(word, {"time", "t", "ts", "date", "datetime", "timestamp", "epoch", "unix",
                               "unixtime", "period", "quarter", "month", "week", "day"});
      });
  for (int part = 0; part < std::ssize(calendar_parts) && is_number && counts.whole; ++part) {
    profile.calendar_part =
        words.back() == calendar_parts[part].first ? part : profile.calendar_part;
  }
  profile.filled = counts.filled;
  if (!profile.is_time) {
    profile.counts_rows = is_number && counts.filled >= 8 && counts.falls == 0 &&
                          counts.different == counts.filled &&
                          counts.span + 1 == static_cast<double>(counts.filled);
    profile.use = column.is_embedded
                      ? Use::embedded
                      : use_of(column, counts, profile.counts_rows, is_first, others);
    profile.names_things = names_things(column.name);
    profile.names_pictures = names_pictures(column);
    profile.different = counts.different;
  }
  return profile;
}

}  // namespace netkiln
