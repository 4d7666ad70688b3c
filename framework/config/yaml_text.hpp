#pragma once

#include <netkiln/error.hpp>

/// What must be read from YAML's text itself, because yaml-cpp misses it or words it badly.
#include "formats/spelling.hpp"

namespace netkiln {

using SourcePointer = std::shared_ptr<const Source>;

/// With Unix line ends, and no byte-order mark or trailing blanks. Throws if it is not text.
SourcePointer clean_source(Source source);

Place place_at(const SourcePointer& source, std::size_t offset, std::size_t length = 1);

/// The length of the quoted text that opens at `offset`. Throws if the quote is not closed.
std::size_t quoted_length(const SourcePointer& source, std::size_t offset);

/// The likely cause of yaml-cpp's complaint at `offset`.
InputError syntax_error(const SourcePointer& source, std::size_t offset,
                        const std::string& complaint);

}  // namespace netkiln
