#pragma once

#include <filesystem>

#include "archive/run.hpp"

namespace netkiln {

struct PackOptions {
  bool with_data = false;
  /// From --data; may be empty.
  std::filesystem::path data_folder = {};
};

/// Writes the run as one .tar.gz. Throws InputError if the run is not as recorded, or if `out` is
/// a file with other contents.
void pack_run(const Run& run, const std::filesystem::path& out, const PackOptions& options);

}  // namespace netkiln
