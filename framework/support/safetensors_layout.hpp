#pragma once

#include "support/safetensors.hpp"

namespace netkiln {

/// A safetensors file that is still to be written. It points at the values, and copies none.
struct SafetensorsLayout {
  /// Each of `lists` becomes an F64 tensor with one axis.
  explicit SafetensorsLayout(std::span<const NamedTensor> tensors,
                             const std::map<std::string, std::string>& metadata = {},
                             const std::map<std::string, std::vector<double>>& lists = {});

  std::string header;
  std::vector<std::string_view> blocks;

  std::string sha256() const;
  /// As `write_file` does.
  void write(const std::filesystem::path& path) const;
};

}  // namespace netkiln
