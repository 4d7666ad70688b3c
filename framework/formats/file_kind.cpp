#include "formats/file_kind.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "formats/array_header.hpp"
#include "formats/messages.hpp"

namespace netkiln {
namespace {

InputError format_error(const std::string& path, const FileFormat& format, std::string_view fault) {
  return file_error(path, 0, fmt::format("the file's format is {}, {}", format.name, fault),
                    std::string(format.remedy));
}

}  // namespace

std::string file_start(const std::string& path) { return FileStream(path).read_up_to(4096); }

FileKind file_kind(const std::string& path) {
  if (std::error_code unreadable; std::filesystem::is_directory(path, unreadable)) {
    return FileKind::folder;
  }
  const std::string start = file_start(path);
  if (starts_like_array(start)) {
    return FileKind::array;
  }
  const FileFormat* format = format_of(start);
  if (format == nullptr) {
    return FileKind::table;
  }
  if (format->name == "NPZ") {
    return FileKind::npz;
  }
  if (format->holds == FileFormat::Holds::readable_picture) {
    return FileKind::picture;
  }
  throw format_error(path, *format, "which netkiln does not read");
}

void require_text_table(const std::string& path) {
  if (const FileFormat* format = format_of(file_start(path))) {
    throw format_error(path, *format, "not a text table");
  }
}

}  // namespace netkiln
