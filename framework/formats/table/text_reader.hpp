#pragma once

#include <iconv.h>

#include <functional>
#include <memory>
#include <string>

#include "formats/byte_stream.hpp"

namespace netkiln {

inline constexpr Index longest_row_bytes = 8 << 20;
inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

/// Whole lines of valid UTF-8, each with its line end.
struct TextChunk {
  std::string text;
  Index first_line = 1;
  bool is_last = false;
};

/// Where the line that starts at `from` ends, past its LF, CR or CRLF.
std::size_t line_end(const std::string& text, std::size_t from);

bool is_utf8_file(const std::string& path);

/// Visits each line, without its end, until `visit` returns false.
void for_each_line(const std::string& path, const std::string& encoding,
                   const std::function<bool(Index line, std::string_view text)>& visit);

/// Reads a text file, gzipped or not, a chunk at a time.
class TextReader {
 public:
  /// An empty encoding means UTF-8. `text`, if it is given, is read in place of the file's own
  /// bytes, and must last.
  TextReader(const std::string& path, const std::string& encoding,
             const std::string* text = nullptr);

  /// About `bytes` of text, or more if a line is longer.
  TextChunk next(Index bytes);
  /// In place of `next`, for lines of any length: appends more of the file to `text`, and returns
  /// false at its end.
  bool decode_more(Index bytes, std::string& text);
  double progress() const;

 private:
  InputError undecodable(const std::string& text_before) const;

  FileStream file_;
  const std::string* text_;
  std::size_t text_read_ = 0;
  std::string encoding_;
  std::unique_ptr<void, int (*)(iconv_t)> converter_{nullptr, iconv_close};
  /// The first bytes of a character, and the start of a line, that the last read cut off.
  std::string undecoded_;
  std::string unfinished_;
  Index line_ = 1;
};

}  // namespace netkiln
