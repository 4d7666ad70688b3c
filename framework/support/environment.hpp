#pragma once

#include <strings.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string>

namespace netkiln {

/// Empty if the variable is not set.
inline std::string environment_text(const char* variable) {
  const char* text = std::getenv(variable);
  return text != nullptr ? text : "";
}

/// Whether it is set to anything but a way to say no.
inline bool is_switched_on(const char* variable) {
  const std::string text = environment_text(variable);
  return std::ranges::none_of(std::array{"", "0", "false", "no", "off"}, [&text](const char* no) {
    return strcasecmp(no, text.c_str()) == 0;
  });
}

}  // namespace netkiln
