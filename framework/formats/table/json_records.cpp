#include "formats/table/json_records.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "formats/spelling.hpp"
#include "support/json.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

constexpr Index deepest_record = 64;
constexpr const char* records_hint =
    "write an object for each row, one on each line or all in one list, as pandas' "
    "to_json(orient='records') does";

/// Numbers keep their spelling. All that lies within a list counts as its items.
class FieldCollector : public nlohmann::json_sax<nlohmann::json> {
 public:
  std::vector<JsonField> fields;
  std::string failure;

  bool null() override { return add("", true); }
  bool boolean(bool value) override { return add(value ? "true" : "false", false); }
  bool number_integer(number_integer_t value) override { return add(std::to_string(value), true); }
  bool number_unsigned(number_unsigned_t value) override {
    return add(std::to_string(value), true);
  }
  bool number_float(number_float_t /*value*/, const string_t& text) override {
    return add(text, true);
  }
  bool string(string_t& text) override { return add(std::move(text), false); }
  bool binary(binary_t& /*bytes*/) override { return true; }

  bool start_object(std::size_t /*size*/) override {
    outer_keys_.push_back(outer_keys_.empty() ? "" : key_ + '.');
    return true;
  }
  bool key(string_t& text) override {
    key_ = outer_keys_.back() + text;
    return true;
  }
  bool end_object() override {
    outer_keys_.pop_back();
    key_.clear();
    return true;
  }
  bool start_array(std::size_t /*size*/) override {
    if (open_lists_++ == 0) {
      fields.push_back({.key = key_, .is_list = true});
    }
    return true;
  }
  bool end_array() override {
    --open_lists_;
    return true;
  }
  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    // The library's own line and column are those within the record.
    const std::string cause = json_cause(error);
    failure = cause.substr(cause.starts_with("parse error") ? cause.find(": ") + 2 : 0);
    return false;
  }

 private:
  bool add(std::string text, bool is_number) {
    if (open_lists_ == 0) {
      fields.push_back({key_});
    }
    fields.back().values.push_back(std::move(text));
    fields.back().has_only_numbers = fields.back().has_only_numbers && is_number;
    return true;
  }

  std::vector<std::string> outer_keys_;
  std::string key_;
  Index open_lists_ = 0;
};

}  // namespace

void JsonRecords::take_between(char letter, std::string& lines) {
  if (is_in_comment_ || letter == '#' || letter == '/' || letter == '`') {
    is_in_comment_ = letter != '\n' && letter != '\r';
  } else if (letter == '{') {
    record_line_ = file_line_;
    take_within(letter, lines);
  } else if (letter == (is_in_list_ ? ']' : '[')) {
    is_in_list_ = !is_in_list_;
  } else if (std::string_view(" \t\r\n,").find(letter) == std::string::npos &&
             byte_order_mark.find(letter) == std::string::npos) {
    throw file_error(path_, file_line_, "there is something here that is no JSON record",
                     records_hint);
  }
}

void JsonRecords::take_within(char letter, std::string& lines) {
  const bool ends_line = letter == '\n' || letter == '\r';
  if (is_in_text_ && ends_line) {
    throw file_error(path_, file_line_, "a text in this record is never closed",
                     "close it, and write a line end within it as \\n; the file may be cut short");
  }
  record_ += ends_line ? ' ' : letter;
  if (is_in_text_) {
    is_in_text_ = is_escaped_ || letter != '"';
    is_escaped_ = !is_escaped_ && letter == '\\';
  } else if (letter == '"') {
    is_in_text_ = true;
  } else if (letter == '{' || letter == '[') {
    ++depth_;
  } else if ((letter == '}' || letter == ']') && --depth_ == 0) {
    const Index line = std::max(record_line_, next_line_);
    lines.append(line - std::exchange(next_line_, line + 1), '\n');
    (lines += std::exchange(record_, {})) += '\n';
  } else if (letter == 'N' || letter == 'y') {
    // Python writes these, though JSON has no such numbers.
    for (const std::string_view word : {"NaN", "-Infinity", "Infinity"}) {
      if (record_.ends_with(word)) {
        record_.replace(record_.size() - word.size(), word.size(), "null");
      }
    }
  }
  if (depth_ > deepest_record || std::ssize(record_) > longest_row_bytes) {
    throw file_error(path_, record_line_, "this record passes the limit of 8 MiB or 64 levels",
                     records_hint);
  }
}

TextChunk JsonRecords::next(Index bytes) {
  TextChunk chunk{"", next_line_};
  std::string text;
  chunk.is_last = !reader_.decode_more(bytes, text);
  for (const char letter : text) {
    if (depth_ > 0) {
      take_within(letter, chunk.text);
    } else {
      take_between(letter, chunk.text);
    }
    file_line_ += letter == '\r' || (letter == '\n' && last_letter_ != '\r') ? 1 : 0;
    last_letter_ = letter;
  }
  if (chunk.is_last && (depth_ > 0 || is_in_list_)) {
    throw file_error(path_, record_line_,
                     depth_ > 0 ? "this record is never closed" : "the list is never closed",
                     "complete it; the file may be cut short");
  }
  return chunk;
}

void for_each_record(const TextChunk& chunk, const std::string& path,
                     const std::function<void(Index line, std::vector<JsonField>&)>& visit) {
  Index line = chunk.first_line;
  for (std::size_t at = 0; at < chunk.text.size(); ++line) {
    const char* start = chunk.text.data() + std::exchange(at, chunk.text.find('\n', at) + 1);
    if (*start == '\n') {
      continue;
    }
    FieldCollector collector;
    if (!nlohmann::json::sax_parse(start, chunk.text.data() + at, &collector)) {
      throw file_error(path, line, "this record is not valid JSON: " + shown(collector.failure),
                       "correct it");
    }
    visit(line, collector.fields);
  }
}

void split_json_rows(const TextChunk& chunk, const std::string& path, const Dictionary& keys,
                     const std::function<void(const TableRow&)>& visit) {
  std::vector<std::string_view> cells(keys.size());
  for_each_record(chunk, path, [&](Index line, std::vector<JsonField>& fields) {
    std::ranges::fill(cells, std::string_view());
    for (JsonField& field : fields) {
      std::vector<std::string>& values = field.values;
      if (const Index column = keys.find(field.key); column >= 0) {
        if (field.is_list) {
          values = {fmt::format("{}", fmt::join(values, "|"))};
        }
        cells[column] = trimmed(values[0]);
        continue;
      }
      for (std::size_t i = 0; i < values.size(); ++i) {
        if (const Index column = keys.find(fmt::format("{}.{}", field.key, i + 1)); column >= 0) {
          cells[column] = values[i];
        }
      }
    }
    visit({line, cells, {}, {}, false});
  });
}

}  // namespace netkiln
