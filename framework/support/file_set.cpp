#include "support/file_set.hpp"

#include <algorithm>

#include "support/digest.hpp"
#include "support/files.hpp"
#include "support/hash.hpp"

namespace netkiln {

std::filesystem::path packed_name(const std::filesystem::path& name) {
  std::filesystem::path normal = name.lexically_normal();
  if (normal.is_relative() && std::none_of(normal.begin(), normal.end(), [](const auto& part) {
        return part.native().starts_with('.');
      })) {
    return normal;
  }
  return "outside/" + sha256(normal.native()).substr(0, 32) + normal.extension().native();
}

FileSet file_set(const std::filesystem::path& folder, const std::vector<std::string>& names) {
  FileSet files;
  for (const std::string& name : names) {
    files.emplace(packed_name(name), folder / name);
  }
  return files;
}

FileSet file_set(const std::filesystem::path& folder) {
  FileSet files;
  for (const std::filesystem::path& name : visible_files(folder)) {
    files.emplace_hint(files.end(), name, folder / name);
  }
  return files;
}

std::string sha256_of_files(const FileSet& files) {
  Sha256Digest digest;
  for (const auto& [name, path] : files) {
    digest.add(sha256_of_path(path) + "  " + name.string() + '\0');
  }
  return digest.text();
}

}  // namespace netkiln
