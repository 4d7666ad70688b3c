#include "weights/base_tensor.hpp"

#include <algorithm>
#include <cstdint>

#include "support/element_types.hpp"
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
  file->forget(stored.bytes);
}

std::vector<BaseTensor> map_tensors(const std::filesystem::path& path) {
  const auto file = std::make_shared<const MappedFile>(path, MappedFile::Watch::times);
  std::vector<BaseTensor> tensors;
  for (const auto& [name, stored] : index_safetensors(file->bytes(), path).tensors) {
    tensors.push_back({file, name, stored});
  }
  return tensors;
}

}  // namespace netkiln
