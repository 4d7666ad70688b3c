#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "archive/find_data.hpp"

namespace netkiln {

struct PackOptions {
  bool with_data = false;
  /// From --data; may be empty.
  std::filesystem::path data_folder = {};
};

/// The contents of an archive. All of these throw InputError.
class Packing {
 public:
  /// The run, without its data, as the folder `name`. It must be as recorded.
  void add_run(const Run& run, const std::filesystem::path& name);
  /// A file, or the visible files of a folder.
  void add(const std::filesystem::path& source, const std::filesystem::path& name);
  /// The files that a run read of it.
  void add_data(const FoundData& data, const std::filesystem::path& name);
  /// The pretrained models that a run builds on, once for all runs below `top`.
  void add_bases(const Run& run, const std::filesystem::path& top);
  /// `out` must not be a file with other contents.
  void write(const std::filesystem::path& out) const;

 private:
  std::map<std::string, std::filesystem::path> files_;
};

/// Writes the run as one .tar.gz. Throws InputError if the run is not as recorded, or if `out` is
/// a file with other contents.
void pack_run(const Run& run, const std::filesystem::path& out, const PackOptions& options);

}  // namespace netkiln
