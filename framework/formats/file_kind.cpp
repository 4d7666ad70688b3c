#include "formats/file_kind.hpp"

#include <filesystem>

#include "formats/array_header.hpp"
#include "formats/messages.hpp"
#include "formats/picture.hpp"

namespace netkiln {

FileKind file_kind(const std::string& path) {
  if (std::error_code unreadable; std::filesystem::is_directory(path, unreadable)) {
    return FileKind::folder;
  }
  const std::string start = FileStream(path).read_up_to(512);
  if (start.starts_with("PK\3\4")) {
    if (start.find(".npy") == std::string::npos) {
      throw file_error(path, 0, "this is a workbook or a zip file, and holds no NumPy array",
                       "save the table as CSV, or unpack the file");
    }
    return FileKind::npz;
  }
  if (starts_like_picture(start)) {
    return FileKind::picture;
  }
  return starts_like_array(start) ? FileKind::array : FileKind::table;
}

}  // namespace netkiln
