#include "archive/stored_folder.hpp"

#include <netkiln/error.hpp>
#include <vector>

#include "archive/layout.hpp"
#include "archive/tarball.hpp"
#include "support/files.hpp"

namespace netkiln {

bool is_run_folder(const std::filesystem::path& path) {
  std::error_code unreadable;
  return std::filesystem::exists(path / run_file::info, unreadable);
}

bool is_sweep_folder(const std::filesystem::path& path) {
  std::error_code unreadable;
  return !path.empty() && std::filesystem::exists(path / sweep_file::record, unreadable) &&
         !is_run_folder(path);
}

StoredFolder StoredFolder::open(const std::filesystem::path& path) {
  if (std::error_code unreadable; !std::filesystem::is_regular_file(path, unreadable)) {
    return {path};
  }
  const auto unpacked = std::make_shared<const TemporaryFolder>();
  unpack_tarball(path, unpacked->path());
  const auto holds_results = [](const std::filesystem::path& folder) {
    return is_run_folder(folder) || is_sweep_folder(folder);
  };
  if (holds_results(unpacked->path())) {
    return {path, unpacked->path(), unpacked};
  }
  std::vector<std::filesystem::path> found;
  for (const auto& entry : std::filesystem::directory_iterator(unpacked->path())) {
    if (holds_results(entry.path())) {
      found.push_back(entry.path());
    }
  }
  if (found.size() != 1) {
    throw InputError("'" + path.string() + "' holds " + (found.empty() ? "no run" : "several runs"),
                     "give a run's folder, or a .tar.gz from 'netkiln pack'");
  }
  return {path, found.front(), unpacked};
}

}  // namespace netkiln
