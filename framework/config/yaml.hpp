#pragma once

#include <filesystem>
#include <netkiln/value.hpp>
#include <string>

namespace netkiln {

/// One document, with anchors and `<<` resolved. Throws InputError.
Value parse_yaml(Source source);
Value read_yaml(const std::filesystem::path& file);

/// Text that reads back as the same tree.
std::string to_yaml(const Value& tree);
/// The same on one line.
std::string to_flow_yaml(const Value& tree);
/// Whether a scalar would read as something else if it were written bare.
bool needs_quotes(const Value& scalar);

}  // namespace netkiln
