#include "formats/table/picture_files.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "formats/spelling.hpp"
#include "support/file_set.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

/// A folder that names start from: `root` itself, or one directly in it.
struct ImageFolder {
  std::filesystem::path root;
  std::filesystem::path below = {};

  /// The file's path from the root. An archive's copy of one from outside comes first.
  std::optional<std::string> existing(const std::string& name) const {
    const std::filesystem::path path = below / name;
    std::error_code absent;
    if (const std::filesystem::path packed = packed_name(path);
        packed != path.lexically_normal() && std::filesystem::exists(root / packed, absent)) {
      return packed;
    }
    return std::filesystem::is_regular_file(root / path, absent) ? std::optional(path.string())
                                                                 : std::nullopt;
  }

  /// A table may give a name without its ending, or as Windows does.
  std::optional<std::string> file_named(const std::string& name) const {
    std::string slashed = name;
    std::ranges::replace(slashed, '\\', '/');
    std::optional<std::string> found = slashed != name ? existing(name) : std::nullopt;
    for (const char* ending :
         {"", ".jpg", ".png", ".jpeg", ".tif", ".tiff", ".bmp", ".webp", ".JPG", ".PNG", ".JPEG"}) {
      found = found ? found : existing(slashed + ending);
    }
    return found;
  }

  /// A few of the names are tried, as one may be wrong.
  bool has(const std::vector<std::string>& names) const {
    const std::size_t stride = names.size() / 5 + 1;
    for (std::size_t i = 0; i < names.size(); i += stride) {
      if (file_named(names[i])) {
        return true;
      }
    }
    return false;
  }
};

std::optional<ImageFolder> folder_with(const Column& names, const std::string& table,
                                       const std::filesystem::path& root) {
  if (ImageFolder{root}.has(names.texts)) {
    return ImageFolder{root};
  }
  std::vector<std::string> fitting;
  std::error_code unreadable;
  for (std::filesystem::directory_iterator entry(root, unreadable), end; entry != end;
       entry.increment(unreadable)) {
    if (entry->is_directory(unreadable) &&
        ImageFolder{root, entry->path().filename()}.has(names.texts)) {
      fitting.push_back(entry->path().filename());
    }
  }
  std::ranges::sort(fitting);
  const std::string file = std::filesystem::path(table).filename();
  for (const std::string& wanted : {names.name, names.name + 's', file.substr(0, file.find('.'))}) {
    if (const auto same = std::ranges::find(fitting, name_key(wanted), name_key);
        same != fitting.end()) {
      return ImageFolder{root, *same};
    }
  }
  if (fitting.size() > 1) {
    throw file_error(table, 0,
                     fmt::format("the files that column {} names are in several folders: {}",
                                 in_quotes(names.name), some_of(fitting)),
                     "choose one with dataset.image_folder");
  }
  return fitting.empty() ? std::nullopt : std::optional(ImageFolder{root, fitting[0]});
}

}  // namespace

std::filesystem::path folder_of_table(const std::string& table) {
  const std::filesystem::path folder = std::filesystem::path(table).parent_path();
  return folder.empty() ? "." : folder;
}

std::optional<PictureList> find_named_pictures(const Column& names, const std::string& table,
                                               const std::vector<std::filesystem::path>& roots) {
  for (const std::filesystem::path& root : roots) {
    if (const std::optional<ImageFolder> folder = folder_with(names, table, root)) {
      PictureList list{root};
      for (const std::string& name : names.texts) {
        list.files.push_back(folder->file_named(name).value_or(folder->below / name));
      }
      return list;
    }
  }
  return std::nullopt;
}

}  // namespace netkiln
