#include "sweep/sweep_folder.hpp"

#include <algorithm>
#include <cctype>

namespace netkiln {

std::string safe_name(std::string text) {
  std::ranges::replace_if(
      text,
      [](unsigned char byte) { return std::isalnum(byte) == 0 && byte != '.' && byte != '-'; },
      '_');
  return text;
}

bool is_trial_name(const std::string& name) {
  return !name.empty() && !name.starts_with('.') && name == safe_name(name);
}

SweepFolder SweepFolder::of(const StoredFolder& stored) {
  return {stored.folder, stored.unpacked ? std::optional(stored) : std::nullopt};
}

StoredFolder SweepFolder::stored(const std::filesystem::path& file) const {
  return archive ? archive->below(file.lexically_relative(path)) : StoredFolder{file};
}

std::vector<std::string> SweepFolder::run_names() const {
  std::vector<std::string> names;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(runs(), absent)) {
    if (const std::string name = entry.path().filename(); is_trial_name(name)) {
      names.push_back(name);
    }
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace netkiln
