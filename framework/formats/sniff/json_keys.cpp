#include <fmt/format.h>

#include <algorithm>
#include <list>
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
  std::list<std::string>::iterator place;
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
  std::erase_if(start,
                [](unsigned char byte) { return (byte <= ' ' && byte != '\n') || byte > '~'; });
  // Comments, and the fence of a block in Markdown.
  while (start.find_first_of("#/`\n") == 0) {
    start.erase(0, std::min(start.find('\n'), start.size() - 1) + 1);
  }
  std::erase(start, '\n');
  return (start.starts_with("{\"") || start.starts_with("[{\"")) &&
         start.find("\":") != std::string::npos;
}

void sniff_json_keys(TableLayout& layout, const std::vector<std::string>& known) {
  Dictionary keys;
  std::list<std::string> order;
  std::vector<KeySurvey> surveys;
  Index count = 0;
  TextReader reader = layout.reader();
  JsonRecords records(reader, layout.path);
  for (TextChunk chunk; !chunk.is_last && keys.size() <= most_columns;) {
    chunk = records.next(1 << 17);
    for_each_record(chunk, layout.path, [&](Index /*line*/, const std::vector<JsonField>& fields) {
      ++count;
      // A key that earlier records lacked goes where this one has it, so the last stays the last.
      auto next = order.begin();
      for (const JsonField& field : fields) {
        const Index key = keys.add(field.key);
        if (key == std::ssize(surveys)) {
          surveys.push_back({order.insert(next, field.key)});
        }
        surveys[key].add(field);
        next = std::next(surveys[key].place);
      }
    });
  }
  for (const std::string& key : order) {
    const std::size_t length = surveys[keys.find(key)].length;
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
