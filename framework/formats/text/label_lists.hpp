#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace netkiln {

/// How a cell lists several labels.
struct ListSpelling {
  /// Spaces around it are written, but need not be there to be read.
  std::string separator = {};
  /// If a program printed the lists: their bracket, and any quote around each label.
  std::string opening = {};

  /// That of these cells, which have this separator.
  static ListSpelling of(const std::string& separator, const std::vector<std::string>& cells);

  /// Takes off brackets and quotes, whether or not `opening` has them.
  std::vector<std::string> split(std::string_view cell) const;
  std::string join(const std::vector<std::string>& labels) const;
};

}  // namespace netkiln
