#pragma once

#include "formats/dictionary.hpp"
#include "formats/table/records.hpp"

// JSON as a table: each object at the top, or in a list at the top, is a row.

namespace netkiln {

/// Gives whole records, one on each line. That is the line on which the record starts in the file,
/// or where several share one, the line after the record before.
class JsonRecords {
 public:
  JsonRecords(TextReader& reader, const std::string& path) : reader_(reader), path_(path) {}

  TextChunk next(Index bytes);

 private:
  void take_between(char letter, std::string& lines);
  void take_within(char letter, std::string& lines);

  TextReader& reader_;
  const std::string& path_;
  std::string record_;
  Index file_line_ = 1;
  Index next_line_ = 1;
  Index record_line_ = 1;
  Index depth_ = 0;
  bool is_in_list_ = false;
  bool is_in_comment_ = false;
  bool is_in_text_ = false;
  bool is_escaped_ = false;
  char last_letter_ = 0;
};

/// A value of a record, or the items of a list there. Within an object `a`, the key `b` is `a.b`.
struct JsonField {
  std::string key;
  std::vector<std::string> values = {};
  bool is_list = false;
  bool has_only_numbers = true;
};

/// Visits each record of a chunk that JsonRecords gave. Throws InputError.
void for_each_record(const TextChunk& chunk, const std::string& path,
                     const std::function<void(Index line, std::vector<JsonField>&)>& visit);

/// As `split_rows`, with a cell for each key. A list is one cell, with `|` between its items,
/// unless its key is not among them: then its items have the keys `a.1`, `a.2` and so on.
void split_json_rows(const TextChunk& chunk, const std::string& path, const Dictionary& keys,
                     const std::function<void(const TableRow&)>& visit);

}  // namespace netkiln
