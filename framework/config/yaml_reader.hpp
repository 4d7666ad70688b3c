#pragma once

#include <filesystem>

#include "config/limits.hpp"
#include "config/problems.hpp"
#include "config/yaml_text.hpp"

namespace netkiln {

/// The document that starts `offset` bytes into the source's first line. `used` is what other
/// parts of the same experiment have taken of the limits. Repeated keys go to `problems`, since
/// reading can go on past them.
Value parse_document(const SourcePointer& source, std::size_t offset, TreeSize& used,
                     Problems& problems);

Source read_source(const std::filesystem::path& file);

}  // namespace netkiln
