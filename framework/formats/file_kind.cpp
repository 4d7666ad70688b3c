#include "formats/file_kind.hpp"

#include <fmt/format.h>

#include <netkiln/formats.hpp>

#include "formats/byte_stream.hpp"
#include "support/messages.hpp"

namespace netkiln {
std::string file_start(const std::string& path) { return FileStream(path).read_up_to(4096); }

bool starts_like_picture(std::string_view bytes) {
  const FileFormat* format = format_of(bytes);
  return format != nullptr && format->holds == FileFormat::Holds::readable_picture;
}

void require_text_table(const std::string& path) {
  if (const FileFormat* format = format_of(file_start(path))) {
    throw file_error(path, 0,
                     fmt::format("the file's format is {}, not a text table", format->name),
                     std::string(format->remedy));
  }
}

}  // namespace netkiln
