#include "formats/sniff/short_descriptions.hpp"

#include <algorithm>
#include <map>
#include <netkiln/words.hpp>
#include <set>

#include "formats/spelling.hpp"

namespace netkiln {

bool are_short_descriptions(const std::vector<std::string>& texts) {
  constexpr Index most_looked_at = 2000;
  const Index count = std::min(std::ssize(texts), most_looked_at);
  std::vector<std::set<std::string_view>> words(count);
  std::map<std::string_view, Index> texts_with;
  for (Index i = 0; i < count; ++i) {
    std::string_view text = texts[i * std::ssize(texts) / count];
    const bool has_gap = text.find_first_of(" *#") != std::string_view::npos || !is_ascii(text);
    for (std::string_view word; has_gap && !(word = take_word(text)).empty();) {
      if (word.size() > 2 && word_shape(word).find_first_of("0-") == std::string::npos &&
          words[i].insert(word).second) {
        ++texts_with[word];
      }
    }
  }
  const auto tells = [&](std::string_view word) {
    return texts_with[word] >= 5 && 10 * texts_with[word] < 9 * count;
  };
  const auto has_one = [&](const auto& own) { return std::ranges::any_of(own, tells); };
  return 2 * std::ranges::count_if(words, has_one) > count;
}

}  // namespace netkiln
