#include <algorithm>
#include <array>

#include "formats/table/schema.hpp"
#include "support/json.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

using TableJson = nlohmann::ordered_json;

constexpr std::array kind_words{"number", "date", "text", "time", "array", "prose"};
constexpr std::array role_words{"input", "target", "id", "group", "order", "weight"};
constexpr std::array purpose_words{"categories", "indices", "images"};
constexpr std::array reason_words{"stated", "units", "total", "note"};

template <class Enum, std::size_t count>
const char* word_for(Enum value, const std::array<const char*, count>& words) {
  return words.at(static_cast<std::size_t>(value));
}

template <class Enum, std::size_t count>
void read_word(const TableJson& json, const std::array<const char*, count>& words, Enum& value) {
  const auto found = std::find(words.begin(), words.end(), json.get<std::string>());
  if (found == words.end()) {
    throw std::invalid_argument("it has the unknown word " + json.dump());
  }
  value = static_cast<Enum>(found - words.begin());
}

template <class T>
TableJson or_null(const std::optional<T>& value) {
  return value ? TableJson(*value) : TableJson();
}

template <class T>
void read_optional(const TableJson& json, const char* key, std::optional<T>& value) {
  if (json.contains(key)) {
    value = json.at(key).get<T>();
  }
}

/// Leaves out what is null or empty, so that a key which a later version adds makes no difference.
TableJson without_blanks(const TableJson& all) {
  TableJson kept = TableJson::object();
  for (const auto& item : all.items()) {
    if (!item.value().empty() && item.value() != TableJson("")) {
      kept[item.key()] = item.value();
    }
  }
  return kept;
}

/// The options that steer the sniffer, but for those that the layout itself shows.
std::string stated_options(const TableOptions& options) {
  TableJson columns;
  for (const auto& [name, own] : options.columns) {
    columns.push_back({name, own.kind, own.unit, own.decimal, own.dates, own.missing});
  }
  return without_blanks({{"decimal", options.decimal},
                         {"dates", options.dates},
                         {"first_year", or_null(options.first_year)},
                         {"encoding", options.encoding},
                         {"header_rows", or_null(options.header_rows)},
                         {"skip_rows", options.skip_rows},
                         {"missing", options.missing},
                         {"categorical", options.categorical},
                         {"numeric", options.numeric},
                         {"columns", columns}})
      .dump(-1, ' ', false, TableJson::error_handler_t::replace);
}

TableJson column_json(const ColumnSchema& column) {
  return without_blanks({{"position", column.position},
                         {"name", column.name},
                         {"role", word_for(column.role, role_words)},
                         {"kind", word_for(column.kind.value_or(Column::Kind::number), kind_words)},
                         {"purpose", word_for(column.purpose, purpose_words)},
                         {"unit", column.unit},
                         {"decimal_comma", or_null(column.decimal_comma)},
                         {"day_first", or_null(column.day_first)},
                         {"first_year", or_null(column.first_year)},
                         {"wide", column.is_wide},
                         {"missing", column.missing},
                         {"keeps_na", column.keeps_na}});
}

ColumnSchema stored_column(const TableJson& json) {
  ColumnSchema column{.position = json.at("position"),
                      .name = json.at("name"),
                      .unit = json.value("unit", ""),
                      .is_wide = json.at("wide"),
                      .missing = json.value("missing", std::vector<std::string>()),
                      .keeps_na = json.at("keeps_na")};
  read_word(json.at("role"), role_words, column.role);
  read_word(json.at("kind"), kind_words, column.kind.emplace());
  read_word(json.at("purpose"), purpose_words, column.purpose);
  read_optional(json, "decimal_comma", column.decimal_comma);
  read_optional(json, "day_first", column.day_first);
  read_optional(json, "first_year", column.first_year);
  return column;
}

TableLayout stored_layout(const TableJson& json, const std::string& path) {
  TableLayout layout{
      .path = path,
      .encoding = json.value("encoding", ""),
      .separator = separator_of(json.at("separator")),
      .has_header = json.at("header"),
      .names = json.at("names"),
      .cell_count = json.at("cells"),
      .title_rows = json.at("title_rows"),
      .header_rows = json.value("header_rows", std::vector<std::vector<std::string>>()),
      .has_row_names = json.at("row_names"),
      .first_line = json.at("first_line"),
      .keys = json.value("keys", std::vector<std::string>()),
      .has_short_rows = json.value("short_rows", false)};
  for (const TableJson& rows : json.value("skipped", TableJson::array())) {
    layout.skipped.push_back({rows.at("first"), rows.at("last")});
    read_word(rows.at("reason"), reason_words, layout.skipped.back().reason);
  }
  if (layout.names.empty() || !std::ranges::is_sorted(layout.skipped, {}, &SkippedRows::last)) {
    throw std::invalid_argument("it describes no table");
  }
  return layout;
}

}  // namespace

std::string schema_json(const TableSchema& schema, const TableOptions& options) {
  const TableLayout& layout = schema.layout;
  TableJson skipped;
  for (const auto& [first, last, reason] : layout.skipped) {
    skipped.push_back(
        {{"first", first}, {"last", last}, {"reason", word_for(reason, reason_words)}});
  }
  TableJson columns;
  std::ranges::transform(schema.columns, std::back_inserter(columns), column_json);
  return without_blanks({{"stated", stated_options(options)},
                         {"encoding", layout.encoding},
                         {"separator", separator_name(layout.separator)},
                         {"sheet", layout.sheet ? layout.sheet->name : ""},
                         {"keys", layout.keys},
                         {"title_rows", layout.title_rows},
                         {"header", layout.has_header},
                         {"header_rows", layout.header_rows},
                         {"row_names", layout.has_row_names},
                         {"names", layout.names},
                         {"cells", layout.cell_count},
                         {"first_line", layout.first_line},
                         {"short_rows", layout.has_short_rows ? TableJson(true) : TableJson()},
                         {"skipped", skipped},
                         {"columns", columns}})
      .dump(-1, ' ', false, TableJson::error_handler_t::replace);
}

std::optional<TableSchema> stored_schema(const std::string& json, const std::string& path,
                                         const TableOptions& options) {
  const auto damaged = [&path](const std::exception& error) {
    return file_error(path, 0, "the run's schema of this file is damaged: " + json_cause(error),
                      "copy the run again");
  };
  TableSchema schema;
  TableLayout& layout = schema.layout;
  std::string sheet;
  try {
    const auto stored = parse_json<TableJson>(json);
    if (stored.at("stated") != stated_options(options)) {
      return std::nullopt;
    }
    layout = stored_layout(stored, path);
    sheet = stored.value("sheet", "");
    std::ranges::transform(stored.at("columns"), std::back_inserter(schema.columns), stored_column);
  } catch (const TableJson::exception& error) {
    throw damaged(error);
  } catch (const std::invalid_argument& error) {
    throw damaged(error);
  }
  if (!sheet.empty()) {
    TableFormat chosen = options;
    chosen.sheet = options.sheet.empty() ? sheet : options.sheet;
    layout.sheet = std::make_shared<const SheetText>(read_sheet(path, chosen, {}, {}));
  }
  const bool has_dialect = !layout.sheet && layout.keys.empty() && !options.separator.empty();
  if ((layout.sheet && layout.sheet->name != sheet) ||
      (has_dialect && separator_of(options.separator) != layout.separator) ||
      (layout.keys.empty() && options.header.value_or(layout.has_header) != layout.has_header)) {
    return std::nullopt;
  }
  return schema;
}

}  // namespace netkiln
