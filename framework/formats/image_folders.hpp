#pragma once

#include <netkiln/formats.hpp>

namespace netkiln {

/// One picture, or all that are below a folder, each with its path as its id. With `labelled`, each
/// must be in the folder of its class. `shape` is height × width × 1 or 3.
Examples read_pictures(const std::string& path, const Shape& shape, bool labelled,
                       std::vector<std::string>& notes);

}  // namespace netkiln
