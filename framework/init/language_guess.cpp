#include "init/language_guess.hpp"

#include <algorithm>
#include <string>

namespace netkiln {
namespace {

constexpr std::string_view common_english_words =
    " the of and to is it that for you with was are this my what how have not be on at from ";
constexpr std::string_view common_foreign_words =
    " de la que el los las una por para con del les le est une des et pas je pour der die das und "
    "ist nicht ich ein mit zu che il di della sono um uma com os het een van niet ik och att og "
    "ikke jeg det ja ei nie na jest se bir ve bu yang dan tidak saya ini ang ng sa kwa ya ";

struct LanguageSigns {
  double latin_letters = 0;
  double other_letters = 0;
  double words = 0;
  double english_words = 0;
  double foreign_words = 0;

  void add(std::string_view text) {
    std::string word = " ";
    for (const unsigned char byte : std::string(text) + ' ') {
      const bool is_latin = (byte | 0x20U) >= 'a' && (byte | 0x20U) <= 'z';
      latin_letters += is_latin ? 1 : 0;
      // The other first bytes of UTF-8 begin punctuation, signs and emoji.
      other_letters += byte >= 0xC3 && byte < 0xEF && byte != 0xE2 ? 1 : 0;
      if (is_latin || byte >= 0x80) {
        word += static_cast<char>(is_latin ? byte | 0x20U : byte);
      } else if (word.size() > 1) {
        word += ' ';
        words += 1;
        english_words += common_english_words.find(word) != std::string_view::npos ? 1 : 0;
        foreign_words += common_foreign_words.find(word) != std::string_view::npos ? 1 : 0;
        word = " ";
      }
    }
  }
};

}  // namespace

bool seems_english(const std::vector<std::string_view>& texts) {
  constexpr std::size_t most_texts = 2000;
  constexpr std::size_t most_bytes = 1000;
  LanguageSigns signs;
  for (std::size_t i = 0; i < texts.size(); i += 1 + texts.size() / most_texts) {
    signs.add(texts[i].substr(0, most_bytes));
  }
  return signs.other_letters <= 0.02 * signs.latin_letters &&
         signs.foreign_words <= std::max(0.25 * signs.english_words, 0.02 * signs.words);
}

}  // namespace netkiln
