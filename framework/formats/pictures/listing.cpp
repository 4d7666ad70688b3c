#include "formats/pictures/listing.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "formats/file_kind.hpp"
#include "formats/spelling.hpp"
#include "support/files.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

bool ends_in_one_of(const std::filesystem::path& file, std::string_view endings) {
  return file.has_extension() &&
         endings.find(folded(file.extension().string()) + ' ') != std::string::npos;
}

/// Null for a file that holds no picture, and for a copy such as a.png.bak or a.png~.
const FileFormat* picture_format_in(const std::filesystem::path& file) {
  // These start as TIFF files do, with a thumbnail as their first page.
  static constexpr FileFormat raw{"camera raw", FileFormat::Holds::other_picture};
  static constexpr FileFormat targa{"TGA", FileFormat::Holds::other_picture};
  if (ends_in_one_of(file, ".dng .nef .arw .pef .srw ")) {
    return &raw;
  }
  if (ends_in_one_of(file, ".tga ")) {
    return &targa;
  }
  if (file.string().ends_with('~') ||
      ends_in_one_of(file, ".gz .bak .orig .old .tmp .part .thm ")) {
    return nullptr;
  }
  try {
    const FileFormat* format = format_of(file_start(file));
    return format != nullptr && format->is_picture() ? format : nullptr;
  } catch (const InputError&) {
    return nullptr;  // It is listed as skipped.
  }
}

}  // namespace

bool is_named_as_picture(const std::filesystem::path& file) {
  return ends_in_one_of(file, ".png .jpg .jpeg .jfif .tif .tiff .bmp .webp ");
}

std::vector<std::string> PictureList::folders() const {
  std::vector<std::string> names;
  for (const std::string_view file : files) {
    const std::string_view name = file.substr(0, file.find('/'));
    if (name != file && (names.empty() || names.back() != name)) {
      names.emplace_back(name);
    }
  }
  return names;
}

PictureList PictureList::below(const std::string& name) const {
  PictureList inner{folder / name};
  const std::string start = name + '/';
  for (const std::string& file : files) {
    if (file.starts_with(start)) {
      inner.files.push_back(file.substr(start.size()));
    }
  }
  return inner;
}

PictureList PictureList::unwrapped(const std::vector<std::string>& classes) const {
  const std::vector<std::string> names = folders();
  if (names.size() != 1 || std::ranges::count(classes, canonical_text(names[0])) > 0) {
    return *this;
  }
  const PictureList inner = below(names[0]);
  return inner.files.size() < files.size() || inner.folders().empty() ? *this
                                                                      : inner.unwrapped(classes);
}

PictureList list_pictures(const std::filesystem::path& folder, std::vector<std::string>& notes) {
  PictureList pictures{folder};
  std::map<std::string_view, std::vector<std::string>> unread;
  std::vector<std::string> others;
  for (const std::filesystem::path& file : visible_files(folder)) {
    if (is_named_as_picture(file)) {
      pictures.files.push_back(file);
    } else if (const FileFormat* format = picture_format_in(folder / file)) {
      (format->holds == FileFormat::Holds::readable_picture ? pictures.files : unread[format->name])
          .push_back(file);
    } else {
      others.push_back(file);
    }
  }
  std::vector<std::string> kinds;
  for (const auto& [name, files] : unread) {
    kinds.push_back(counted(std::ssize(files), std::string(name) + " image"));
    notes.push_back(fmt::format("skipped {}, as that format is not read: {}; convert to PNG",
                                kinds.back(), some_of(files, 3)));
  }
  if (pictures.files.empty() && !kinds.empty()) {
    throw file_error(
        folder, 0,
        fmt::format("this folder has {}, which netkiln does not read", fmt::join(kinds, " and ")),
        fmt::format("convert them to {}", picture_formats));
  }
  if (pictures.files.empty()) {
    throw file_error(folder, 0,
                     fmt::format("there is no {} file below this folder", picture_formats),
                     "put the images in a folder for each class, such as cats/1.png");
  }
  if (!others.empty()) {
    notes.push_back(fmt::format("skipped {} in no known image format: {}",
                                counted(std::ssize(others), "file that is", "files that are"),
                                some_of(others, 3)));
  }
  return pictures;
}

}  // namespace netkiln
