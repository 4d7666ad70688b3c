#include "weights/base_tensor.hpp"

#include <algorithm>
#include <cstdint>

#include "support/element_types.hpp"
#include "support/files.hpp"
#include "support/mapped_file.hpp"

namespace netkiln {

Shape BaseTensor::shape() const {
  Shape own = stored.shape;
  if (is_transposed) {
    std::ranges::reverse(own.dims);
  }
  return own;
}

std::span<float> BaseTensor::in_place() const {
  const char* start = stored.bytes.data();
  if (stored.type != "F32" || is_transposed || !MappedFile::is_guarded() ||
      reinterpret_cast<std::uintptr_t>(start) % alignof(float) != 0) {
    return {};
  }
  return {reinterpret_cast<float*>(const_cast<char*>(start)), stored.bytes.size() / sizeof(float)};
}

void BaseTensor::copy_to(std::span<float> values) const {
  const ElementType& type = *find_element_type(stored.type);
  if (!is_transposed) {
    type.widen(stored.bytes.data(), values);
  }
  // So many rows fill a cache line of each column.
  constexpr Index rows_at_once = 16;
  const Index rows = is_transposed ? stored.shape[0] : 0;
  std::vector<float> block;
  for (Index first = 0; first < rows; first += rows_at_once) {
    const Index width = stored.shape[1];
    const Index count = std::min(rows_at_once, rows - first);
    block.resize(count * width);
    type.widen(stored.bytes.data() + first * width * type.bytes, block);
    for (Index column = 0; column < width; ++column) {
      for (Index row = 0; row < count; ++row) {
        values[column * rows + first + row] = block[row * width + column];
      }
    }
  }
  forget();
}

void BaseTensor::forget() const { file->forget(stored.bytes); }

std::vector<float> BaseTensor::values() const {
  std::vector<float> all(stored.shape.size());
  copy_to(all);
  return all;
}

MappedTensors::MappedTensors(const std::filesystem::path& path) {
  // What cannot be mapped gets the message that reading it gives.
  std::error_code is_no_file;
  const bool has_bytes = std::filesystem::file_size(path, is_no_file) > 0 && !is_no_file;
  const auto file =
      has_bytes ? std::make_shared<const MappedFile>(path, MappedFile::Watch::times) : nullptr;
  TensorIndex index =
      file ? index_safetensors(file->bytes(), path) : index_safetensors(read_file(path), path);
  for (const auto& [name, stored] : index.tensors) {
    tensors[name] = {file, name, stored};
  }
  metadata = std::move(index.metadata);
}

}  // namespace netkiln
