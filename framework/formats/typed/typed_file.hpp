#pragma once

#include "formats/typed/typed_column.hpp"

// A run keeps a table from memory as safetensors, which docs/reference/run-format.md describes.

namespace netkiln {

bool is_typed_table(const std::string& path);
/// Its columns lie in the mapped file. Throws InputError.
/// `with_index` puts the levels of a DataFrame's index before its columns.
TypedTable open_typed_table(const std::string& path, bool with_index = false);

}  // namespace netkiln
