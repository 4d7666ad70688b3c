#pragma once

#include <filesystem>
#include <memory>

namespace netkiln {

class TemporaryFolder;

/// A folder with a run.json.
bool is_run_folder(const std::filesystem::path& path);
/// A folder with a sweep.json.
bool is_sweep_folder(const std::filesystem::path& path);

/// Where a run or a sweep can be read, whether it was given as a folder or as an archive.
struct StoredFolder {
  /// As the user gave it.
  std::filesystem::path path;
  /// Where the files are. For an archive it lasts as long as this object or a copy of it.
  std::filesystem::path folder = path;
  std::shared_ptr<const TemporaryFolder> unpacked = {};

  /// Unpacks a file. Throws InputError unless that holds one run or one sweep.
  static StoredFolder open(const std::filesystem::path& path);

  bool is_sweep() const { return is_sweep_folder(folder); }
  StoredFolder below(const std::filesystem::path& name) const {
    return {path / name, folder / name, unpacked};
  }
};

}  // namespace netkiln
