#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace netkiln {

/// In lower-case hexadecimal.
std::string sha256(std::string_view bytes);
/// A file's hash. A folder's covers the names and bytes of all files below it that are not hidden.
std::string sha256_of_path(const std::filesystem::path& path);

std::string base64(std::string_view bytes);

}  // namespace netkiln
