#include "sweep/sweep_folder.hpp"

#include <algorithm>
#include <cctype>

namespace netkiln {

std::string safe_name(std::string text) {
  std::ranges::replace_if(
      text,
      [](unsigned char byte) { return std::isalnum(byte) == 0 && byte != '.' && byte != '-'; },
      '_');
  return text;
}

}  // namespace netkiln
