#pragma once

#include <string>

#include "support/paths.hpp"

namespace netkiln::test {

/// A file from make_fixtures.py.
inline std::string fixture(const std::string& name) {
  return source_folder() / "tests/formats/fixtures" / name;
}

/// Two 2×2 images and their labels, 7 and 3.
inline const std::string idx_images("\0\0\x08\x03\0\0\0\2\0\0\0\2\0\0\0\2abcdefgh", 24);
inline const std::string idx_labels("\0\0\x08\x01\0\0\0\2\7\3", 10);

}  // namespace netkiln::test
