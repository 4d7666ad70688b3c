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

/// Each of `lists` becomes an F64 tensor with one axis.
std::string encode_safetensors(std::span<const NamedTensor> tensors,
                               const std::map<std::string, std::string>& metadata = {},
                               const std::map<std::string, std::vector<double>>& lists = {});

/// Every numeric element type becomes f32. Throws InputError, which names the file.
TensorFile read_safetensors(const std::filesystem::path& path);
/// The same for bytes in memory. `path` is for messages.
TensorFile decode_safetensors(std::string_view bytes, const std::filesystem::path& path);

}  // namespace netkiln
