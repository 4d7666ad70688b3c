#pragma once

#include <netkiln/shape.hpp>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace netkiln {

/// Numbers texts in the order in which they first come.
class Dictionary {
 public:
  Index add(std::string_view text) {
    const Index position = find(text);
    return position >= 0 ? position : positions_.emplace(text, size()).first->second;
  }

  /// -1 for a text that was never added.
  Index find(std::string_view text) const {
    const auto entry = positions_.find(text);
    return entry == positions_.end() ? -1 : entry->second;
  }

  Index size() const { return std::ssize(positions_); }

  std::vector<std::string> texts() const {
    std::vector<std::string> ordered(positions_.size());
    for (const auto& [text, position] : positions_) {
      ordered[position] = text;
    }
    return ordered;
  }

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  std::unordered_map<std::string, Index, Hash, std::equal_to<>> positions_;
};

}  // namespace netkiln
