#pragma once

#include <netkiln/columns.hpp>
#include <string>
#include <string_view>

#include "formats/spelling.hpp"

namespace netkiln {

/// That of prose whose bytes stay as they are, since a pretrained tokenizer normalizes for itself.
inline Reading verbatim_reading(bool is_verbatim = true) {
  return is_verbatim ? Reading{{"verbatim", {}}} : Reading();
}
inline bool is_verbatim(const Reading& reading) { return reading.contains("verbatim"); }

/// A text as its column holds it.
inline std::string prose_bytes(std::string_view text, bool is_verbatim) {
  return is_verbatim ? std::string(text) : canonical_text(text);
}

}  // namespace netkiln
