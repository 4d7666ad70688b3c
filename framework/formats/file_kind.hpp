#pragma once

#include <string>

namespace netkiln {

enum class FileKind { table, array, npz, picture, folder };

/// By the file's first bytes, whatever its name. Throws InputError if it cannot be read.
FileKind file_kind(const std::string& path);

}  // namespace netkiln
