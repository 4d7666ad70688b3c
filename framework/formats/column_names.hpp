#pragma once

#include <map>
#include <netkiln/shape.hpp>
#include <string>
#include <vector>

#include "formats/spelling.hpp"

namespace netkiln {

/// Finds columns by their exact names, and failing that by their loose ones.
class ColumnNames {
 public:
  explicit ColumnNames(const std::vector<std::string>& names) {
    for (Index i = 0; i < std::ssize(names); ++i) {
      exact_[canonical_text(names[i])].push_back(i);
      loose_[name_key(names[i])].push_back(i);
    }
  }

  const std::vector<Index>& matches(const std::string& name) {
    const std::vector<Index>& same = exact_[canonical_text(name)];
    return same.empty() ? loose_[name_key(name)] : same;
  }

  /// The first match, then at each call the next one, and -1 when there is no more.
  Index take(const std::string& name) {
    const std::vector<Index>& found = matches(name);
    const std::size_t use = uses_[name]++;
    return use < found.size() ? found[use] : -1;
  }

 private:
  std::map<std::string, std::vector<Index>> exact_;
  std::map<std::string, std::vector<Index>> loose_;
  std::map<std::string, std::size_t> uses_;
};

}  // namespace netkiln
