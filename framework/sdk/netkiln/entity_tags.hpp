#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace netkiln {

/// A token's tag, such as B-PER. Its letter says that it Begins an entity, is Inside one, is its
/// End or Last token, or is a Single token or Unit. Any other tag is Outside.
struct EntityTag {
  char letter = 'O';
  std::string type;

  explicit EntityTag(const std::string& tag) {
    if (!tag.empty() && std::string_view("BIELSU").find(tag[0]) != std::string_view::npos &&
        (tag.size() == 1 || tag[1] == '-' || tag[1] == '_')) {
      letter = tag[0];
      type = tag.substr(1);
    }
  }

  bool is_inside() const { return letter != 'O'; }
  /// Whether it is in the entity of the token before. An I that is not begins one.
  bool continues(const EntityTag& before) const {
    return (letter == 'I' || letter == 'E' || letter == 'L') &&
           (before.letter == 'B' || before.letter == 'I') && type == before.type;
  }
};

/// Whether all but O, and one more such as X or a padding, are parts of entities.
inline bool has_entity_tags(const std::vector<std::string>& classes) {
  const auto count = [&classes](auto test) { return std::ranges::count_if(classes, test); };
  const auto is_part = [](const std::string& tag) {
    const char letter = EntityTag(tag).letter;
    return letter == 'B' || letter == 'I';
  };
  const auto is_other = [](const std::string& tag) {
    return tag != "O" && !EntityTag(tag).is_inside();
  };
  return count(is_part) > count(is_other) && count(is_other) <= 1;
}

}  // namespace netkiln
