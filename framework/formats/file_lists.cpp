#include "formats/file_lists.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

namespace netkiln {

void list_as_read(RawData& data, FileList more) {
  const auto same = std::ranges::find_if(data.file_lists, [&more](const FileList& list) {
    return list.folder == more.folder && list.table == more.table;
  });
  if (same == data.file_lists.end()) {
    data.file_lists.push_back(std::move(more));
  } else {
    std::ranges::move(more.names, std::back_inserter(same->names));
  }
}

std::vector<std::string> found_paths(const RawData& data) {
  std::set<std::string> beside;
  for (const FileList& list : data.file_lists) {
    for (std::size_t i = 0; !list.table.empty() && i < list.names.size(); ++i) {
      const std::filesystem::path name = std::filesystem::path(list.names[i]).lexically_normal();
      const bool leads_out = name.is_absolute() || *name.begin() == "..";
      beside.insert((list.folder / (leads_out ? name : *name.begin())).lexically_normal());
    }
  }
  std::vector<std::string> paths = data.files;
  paths.insert(paths.end(), beside.begin(), beside.end());
  return paths;
}

}  // namespace netkiln
