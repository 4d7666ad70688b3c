#pragma once

#include <memory>

#include "support/safetensors.hpp"

namespace netkiln {

class MappedFile;

/// A tensor of a model that was trained elsewhere, where it lies in that model's file.
struct BaseTensor {
  std::shared_ptr<const MappedFile> file;
  std::string name;
  TensorBytes stored;
  /// The file has a matrix with its axes swapped.
  bool is_transposed = false;

  Shape shape() const;
  /// The file's own bytes, which must not be written to. Empty if they need converting.
  std::span<float> in_place() const;
  void copy_to(std::span<float> values) const;
};

/// All those of a safetensors file. None is read yet. Throws InputError.
std::vector<BaseTensor> map_tensors(const std::filesystem::path& path);

}  // namespace netkiln
