#pragma once

#include <filesystem>
#include <netkiln/dataset.hpp>
#include <optional>

namespace netkiln {

/// Rows as a reader has made them, kept so that they need not be made again.
struct Conversion {
  RawData data;
  /// What else the maker needs again.
  std::vector<std::string> remarks = {};

  /// Of the cells that lie in mapped files, or of the others.
  double bytes(bool mapped) const;
};

/// Writes the file whole or not at all. Throws std::runtime_error.
void write_conversion(const std::filesystem::path& file, const Conversion& conversion);

/// Its cells are mapped. Empty if the file is missing or damaged.
std::optional<Conversion> map_conversion(const std::filesystem::path& file);

}  // namespace netkiln
