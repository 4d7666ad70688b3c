#include "formats/table/text_reader.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstring>

#include "formats/file_kind.hpp"
#include "formats/spelling.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

Index count_lines(const std::string& text) {
  Index lines = 0;
  for (std::size_t at = 0; at < text.size(); at = line_end(text, at)) {
    ++lines;
  }
  return lines;
}

}  // namespace

std::size_t line_end(const std::string& text, std::size_t from) {
  const std::size_t at = from + std::strcspn(text.c_str() + from, "\r\n");
  return std::min(text.size(), at + (text[at] == '\r' && text[at + 1] == '\n' ? 2 : 1));
}

void for_each_line(const std::string& path, const std::string& encoding,
                   const std::function<bool(Index, std::string_view)>& visit) {
  TextReader reader(path, encoding);
  for (TextChunk chunk; !chunk.is_last;) {
    chunk = reader.next(1 << 17);
    Index line = chunk.first_line;
    for (std::size_t at = 0; at < chunk.text.size(); at = line_end(chunk.text, at)) {
      const char* start = chunk.text.c_str() + at;
      if (!visit(line++, {start, std::strcspn(start, "\r\n")})) {
        return;
      }
    }
  }
}

bool is_utf8_file(const std::string& path) {
  TextReader reader(path, "");
  try {
    for (std::string text; reader.decode_more(1 << 20, text);) {
      text.clear();
    }
  } catch (const InputError&) {
    return false;
  }
  return true;
}

TextReader::TextReader(const std::string& path, const std::string& encoding,
                       const std::string* text)
    : file_(path), text_(text), encoding_(encoding.empty() ? "UTF-8" : encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding_.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    throw InputError::in_option("encoding", "there is no encoding " + in_quotes(encoding),
                                "try windows-1252, latin1 or utf-16; 'iconv -l' lists them all");
  }
  converter_.reset(converter);
}

double TextReader::progress() const {
  return text_ != nullptr ? static_cast<double>(text_read_) / static_cast<double>(text_->size())
                          : file_.progress();
}

InputError TextReader::undecodable(const std::string& text_before) const {
  std::string before = text_before + '?';
  std::ranges::replace(before, '\0', ' ');
  return file_error(file_.name(), line_ + count_lines(before) - 1,
                    "this line is not valid " + shown(encoding_) + " text",
                    "set the option 'encoding', such as dataset.encoding=windows-1252 or "
                    "dataset.encoding=utf-16");
}

bool TextReader::decode_more(Index bytes, std::string& text) {
  std::string raw = text_ != nullptr ? text_->substr(text_read_, bytes) : file_.read_up_to(bytes);
  text_read_ += raw.size();
  const bool goes_on = std::ssize(raw) == bytes;
  raw.insert(0, std::exchange(undecoded_, {}));
  const std::size_t start = text.size();
  if (encoding_ == "UTF-8" && is_ascii(raw)) {
    text += raw;
  } else {
    std::size_t left = raw.size();
    std::size_t room = 4 * left;
    text.resize(start + room);
    char* from = raw.data();
    char* to = text.data() + start;
    const bool stopped = iconv(converter_.get(), &from, &left, &to, &room) == std::size_t(-1);
    const bool invalid = stopped && (errno != EINVAL || !goes_on);
    text.resize(text.size() - room);
    if (invalid) {
      throw undecodable(text);
    }
    undecoded_.assign(from, left);
  }
  if (text.find('\0', start) != std::string::npos) {
    // A few NULs pad fixed-width exports. Many are UTF-16, or not text at all.
    if (4 * std::ranges::count(text, '\0') > std::ssize(text)) {
      throw undecodable(text.substr(0, text.find('\0')));
    }
    std::ranges::replace(text, '\0', ' ');
  }
  return goes_on;
}

TextChunk TextReader::next(Index bytes) {
  if (line_ == 1 && text_ == nullptr) {
    require_text_table(file_.name());
  }
  TextChunk chunk{std::exchange(unfinished_, {}), line_};
  std::string& text = chunk.text;
  for (;;) {
    chunk.is_last = !decode_more(bytes, text);
    if (chunk.is_last) {
      text += '\n';
      break;
    }
    // A CR at the very end may be half of a CRLF.
    const auto end = text.find_last_of("\r\n", text.size() - (text.ends_with('\r') ? 2 : 1));
    if (end != std::string::npos) {
      unfinished_ = text.substr(end + 1);
      text.resize(end + 1);
      break;
    }
    if (std::ssize(text) > longest_row_bytes) {
      throw file_error(file_.name(), line_, "this line is longer than the limit of 8 MiB",
                       "check that the file is a table; save wide data as npz");
    }
  }
  if (line_ == 1 && text.starts_with(byte_order_mark)) {
    text.erase(0, byte_order_mark.size());
  }
  line_ += count_lines(text);
  return chunk;
}

}  // namespace netkiln
