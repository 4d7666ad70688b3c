#pragma once

#include <string>
#include <string_view>

namespace netkiln {

/// Throws an InputError that names the format and the remedy if the file has a known format, none
/// of which is a text table.
void require_text_table(const std::string& path);

inline constexpr std::string_view picture_formats = "PNG, JPEG, TIFF, BMP or WebP";

struct FileFormat {
  enum class Holds { data, readable_picture, other_picture };

  std::string_view name;
  Holds holds;
  /// For someone who gave such a file as a table.
  std::string_view remedy;

  bool is_picture() const { return holds != Holds::data; }
};

/// As much of a file as tells its format, after gunzip.
std::string file_start(const std::string& path);
/// Null for a text table, and for what is not known.
const FileFormat* format_of(std::string_view start);

}  // namespace netkiln
