#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <netkiln/formats.hpp>
#include <set>

#include "formats/file_kind.hpp"
#include "formats/file_lists.hpp"
#include "formats/spelling.hpp"
#include "formats/step_rows.hpp"
#include "formats/table/text_reader.hpp"
#include "formats/text/given_text.hpp"
#include "formats/text/prose.hpp"
#include "support/files.hpp"
#include "support/hash.hpp"

namespace netkiln {
namespace {

constexpr double longest_text_bytes = 4e9;

struct TextBytes : StepRows<std::uint8_t> {
  explicit TextBytes(const Tokens& tokens) : is_verbatim(tokens.type() == "pretrained") {}

  bool is_verbatim;
};

/// With LF for every line end, and one spelling for letters that look the same.
void append_prose(std::string part, const std::string& path, TextBytes& text) {
  replace_every(part, "\r\n", "\n");
  std::ranges::replace(part, '\r', '\n');
  part = prose_bytes(part, text.is_verbatim);
  if (static_cast<double>(text.values.size() + part.size()) > longest_text_bytes) {
    throw file_error(path, 0, "the text is longer than the limit of 4 GB", "use a part of it");
  }
  text.make_room(part.size(), path);
  text.values.insert(text.values.end(), part.begin(), part.end());
}

/// Where a piece may end without parting a letter from its accent, or a CR from its LF.
std::size_t safe_end(const std::string& part) {
  const std::size_t blank = part.find_last_of(" \n");
  return blank != std::string::npos ? blank + 1 : part.size();
}

void append_text_file(const std::string& path, const std::string& encoding, TextBytes& text) {
  TextReader reader(path, encoding);
  std::string part;
  for (bool is_first = true, goes_on = true; goes_on; is_first = false) {
    try {
      goes_on = reader.decode_more(1 << 20, part);
    } catch (const InputError&) {
      if (const FileFormat* format = format_of(file_start(path));
          format != nullptr && format->name != "HTML" && format->name != "XML") {
        throw file_error(path, 0,
                         fmt::format("the file's format is {}, not plain text", format->name),
                         "save its text in a .txt file");
      }
      if (is_first) {
        throw;
      }
      // Only reading by lines can tell in which one the mistake is.
      for_each_line(path, encoding, [](Index, std::string_view) { return true; });
      throw;
    }
    if (is_first && part.starts_with(byte_order_mark)) {
      part.erase(0, byte_order_mark.size());
    }
    const std::size_t end = goes_on ? safe_end(part) : part.size();
    append_prose(part.substr(0, end), path, text);
    part.erase(0, end);
  }
}

/// A copy of a file would put text that was trained on among the text that is held out.
void append_text_folder(const std::filesystem::path& folder, const std::string& encoding,
                        TextBytes& text, RawData& data) {
  std::vector<std::string>& notes = data.notes;
  std::vector<std::string> others;
  std::vector<std::string> copies;
  std::set<std::string> hashes;
  for (const std::filesystem::path& name : visible_files(folder)) {
    const std::string start = file_start(folder / name);
    const FileFormat* format = format_of(start);
    if ((format != nullptr && (format->is_picture() || format->name == "PDF")) ||
        (start.find('\0') != std::string::npos && !folded(encoding).starts_with("utf"))) {
      others.push_back(name);
    } else if (!hashes.insert(sha256_of_path(folder / name)).second) {
      copies.push_back(name);
    } else {
      if (!text.values.empty() && text.values.back() != '\n') {
        text.values.push_back('\n');
      }
      append_text_file(folder / name, encoding, text);
      list_as_read(data, {folder, {name}});
    }
  }
  notes.push_back("read " + counted(std::ssize(hashes), "file") + ", in the order of their names");
  for (const auto& [names, reason] :
       {std::pair{&others, "that are not text"}, {&copies, "that are copies of others"}}) {
    if (!names->empty()) {
      notes.push_back(fmt::format("skipped files {}: {}", reason, some_of(*names, 3)));
    }
  }
}

RawRows as_one_row(TextBytes text, const Tokens& tokens, Index context, const std::string& source) {
  if (text.values.empty()) {
    throw file_error(source, 0, "there is no text", "give a text file, or a folder of them");
  }
  text.end_row();
  Column column{.name = "text", .kind = Column::Kind::prose, .shape = {context}, .tokens = tokens};
  column.tokens.is_written = true;
  std::move(text).move_into(column);
  return {.count = 1, .columns = {column}, .source = source, .timeline = {context}};
}

}  // namespace

RawData read_text(const std::string& path, const std::string& encoding,
                  const TokenOptions& options) {
  RawData data;
  TextBytes text(options.chosen_tokens());
  if (std::error_code absent; std::filesystem::is_directory(path, absent)) {
    append_text_folder(path, encoding, text, data);
  } else {
    append_text_file(path, encoding, text);
  }
  data.train = as_one_row(std::move(text), options.chosen_tokens(), options.chosen_context(), path);
  return data;
}

RawRows text_of_lines(std::span<const std::string_view> lines, const Column& like,
                      const std::string& source) {
  TextBytes text(like.tokens);
  append_prose(fmt::format("{}", fmt::join(lines, "\n")), source, text);
  return as_one_row(std::move(text), like.tokens, like.shape[0], source);
}

}  // namespace netkiln
