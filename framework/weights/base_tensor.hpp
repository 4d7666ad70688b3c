#pragma once

#include <memory>

#include "support/safetensors.hpp"

namespace netkiln {

class MappedFile;

/// A tensor that a model starts from, where it lies in its file.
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
  std::vector<float> values() const;
  /// Takes the file's bytes out of the process' memory, until they are read again.
  void forget() const;
};

/// A safetensors file of which no tensor has been read yet.
struct MappedTensors {
  /// Throws InputError, which names the file.
  explicit MappedTensors(const std::filesystem::path& path);

  std::map<std::string, BaseTensor> tensors;
  std::map<std::string, std::string> metadata;
};

}  // namespace netkiln
