#pragma once

#include <filesystem>
#include <map>
#include <netkiln/shape.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace netkiln {

/// Memory that belongs to someone else, under a tensor's name.
struct NamedTensor {
  std::string name;
  Shape shape;
  std::span<float> values;
};

struct StoredTensor {
  Shape shape;
  std::vector<float> values;
  /// The same values unrounded, if they were stored as F64.
  std::vector<double> exact = {};
};

struct TensorFile {
  std::map<std::string, StoredTensor> tensors;
  std::map<std::string, std::string> metadata;
};

/// A tensor as it lies in a file. `type` is one such as F32.
struct TensorBytes {
  std::string type;
  Shape shape;
  std::string_view bytes;
};

struct TensorIndex {
  std::map<std::string, TensorBytes> tensors;
  std::map<std::string, std::string> metadata;
};

/// Finds the tensors in a file's bytes, and copies none. Throws InputError, which names the file.
TensorIndex index_safetensors(std::string_view bytes, const std::filesystem::path& path);

/// Each of `lists` becomes an F64 tensor with one axis.
std::string encode_safetensors(std::span<const NamedTensor> tensors,
                               const std::map<std::string, std::string>& metadata = {},
                               const std::map<std::string, std::vector<double>>& lists = {});

/// Every numeric element type becomes f32. Throws InputError, which names the file.
TensorFile read_safetensors(const std::filesystem::path& path);
/// The same for bytes in memory. `path` is for messages.
TensorFile decode_safetensors(std::string_view bytes, const std::filesystem::path& path);

}  // namespace netkiln
