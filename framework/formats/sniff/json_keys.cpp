#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "formats/file_kind.hpp"
#include "formats/sniff/layout.hpp"
#include "formats/spelling.hpp"
#include "formats/table/json_records.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

/// What the records have under one key.
struct KeySurvey {
  bool has_values = false;
  /// If all are lists of numbers with one length: that length.
  std::size_t length = 0;

  void add(const JsonField& field) {
    if (!field.is_list && field.values[0].empty()) {
      return;
    }
    const std::size_t own = field.is_list && field.has_only_numbers ? field.values.size() : 0;
    length = !has_values || own == length ? own : 0;
    has_values = true;
  }
};

}  // namespace

bool holds_json_records(const std::string& path) {
  std::string start = file_start(path);
  // Without these, the start looks the same in any encoding.
  std::erase_if(start, [](unsigned char byte) { return byte <= ' ' || byte > '~'; });
  return (start.starts_with("{\"") || start.starts_with("[{\"")) &&
         start.find("\":") != std::string::npos;
}

void sniff_json_keys(TableLayout& layout, const std::vector<std::string>& known) {
  Dictionary keys;
  std::vector<KeySurvey> surveys;
  Index count = 0;
  TextReader reader = layout.reader();
  JsonRecords records(reader, layout.path);
  for (TextChunk chunk; !chunk.is_last && keys.size() <= most_columns;) {
    chunk = records.next(1 << 17);
    for_each_record(chunk, layout.path, [&](Index /*line*/, const std::vector<JsonField>& fields) {
      ++count;
      for (const JsonField& field : fields) {
        const Index key = keys.add(field.key);
        surveys.resize(keys.size());
        surveys[key].add(field);
      }
    });
  }
  for (std::size_t i = 0; const std::string& key : keys.texts()) {
    const std::size_t length = surveys[i++].length;
    for (std::size_t item = 1; item <= length && length > 1; ++item) {
      layout.keys.push_back(fmt::format("{}.{}", key, item));
    }
    if (length <= 1) {
      layout.keys.push_back(key);
    }
  }
  std::set<std::string> found;
  for (const std::string& key : layout.keys) {
    layout.names.push_back(key.empty() ? fmt::format("column_{}", layout.names.size() + 1)
                                       : canonical_text(key));
    found.insert(name_key(key));
  }
  const auto is_found = [&found](const std::string& name) {
    return found.contains(name_key(name));
  };
  if (found.empty() || (count == 1 && std::ranges::none_of(known, is_found))) {
    throw file_error(layout.path, 0, "this JSON is one object, and not records of a table",
                     "write an object for each row, as pandas' to_json(orient='records') does");
  }
  layout.has_header = true;
  layout.cell_count = std::ssize(layout.keys);
}

}  // namespace netkiln
