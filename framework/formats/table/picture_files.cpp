#include "formats/table/picture_files.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "formats/spelling.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

/// The name as the folder has it, which a table may give without its ending or as Windows does.
std::optional<std::string> file_named(const std::filesystem::path& folder,
                                      const std::string& name) {
  std::string slashed = name;
  std::ranges::replace(slashed, '\\', '/');
  std::error_code absent;
  if (slashed != name && std::filesystem::is_regular_file(folder / name, absent)) {
    return name;
  }
  for (const char* ending :
       {"", ".jpg", ".png", ".jpeg", ".tif", ".tiff", ".bmp", ".webp", ".JPG", ".PNG", ".JPEG"}) {
    if (std::filesystem::is_regular_file(folder / (slashed + ending), absent)) {
      return slashed + ending;
    }
  }
  return std::nullopt;
}

/// A few of the names are tried, as one may be wrong.
bool has_named_files(const std::filesystem::path& folder, const std::vector<std::string>& names) {
  const std::size_t stride = names.size() / 5 + 1;
  for (std::size_t i = 0; i < names.size(); i += stride) {
    if (file_named(folder, names[i])) {
      return true;
    }
  }
  return false;
}

std::optional<std::filesystem::path> folder_with(const Column& names, const std::string& table,
                                                 const std::filesystem::path& root) {
  if (has_named_files(root, names.texts)) {
    return root;
  }
  std::vector<std::string> fitting;
  std::error_code unreadable;
  for (std::filesystem::directory_iterator entry(root, unreadable), end; entry != end;
       entry.increment(unreadable)) {
    if (entry->is_directory(unreadable) && has_named_files(entry->path(), names.texts)) {
      fitting.push_back(entry->path().filename());
    }
  }
  std::ranges::sort(fitting);
  const std::string file = std::filesystem::path(table).filename();
  for (const std::string& wanted : {names.name, names.name + 's', file.substr(0, file.find('.'))}) {
    if (const auto same = std::ranges::find(fitting, name_key(wanted), name_key);
        same != fitting.end()) {
      return root / *same;
    }
  }
  if (fitting.size() > 1) {
    throw file_error(table, 0,
                     fmt::format("the files that column {} names are in several folders: {}",
                                 in_quotes(names.name), some_of(fitting)),
                     "choose one with dataset.image_folder");
  }
  return fitting.empty() ? std::nullopt : std::optional(root / fitting[0]);
}

}  // namespace

std::filesystem::path folder_of_table(const std::string& table) {
  const std::filesystem::path folder = std::filesystem::path(table).parent_path();
  return folder.empty() ? "." : folder;
}

std::optional<PictureList> find_named_pictures(const Column& names, const std::string& table,
                                               const std::vector<std::filesystem::path>& roots) {
  for (const std::filesystem::path& root : roots) {
    if (const std::optional<std::filesystem::path> folder = folder_with(names, table, root)) {
      PictureList list{*folder};
      for (const std::string& name : names.texts) {
        list.files.push_back(file_named(*folder, name).value_or(name));
      }
      return list;
    }
  }
  return std::nullopt;
}

}  // namespace netkiln
