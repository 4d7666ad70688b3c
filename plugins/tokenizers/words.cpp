#include <netkiln/words.hpp>

#include "commonest.hpp"

namespace netkiln {
namespace {

/// Words that come once train the tokens that new words will get.
constexpr Index least_count_of_word = 2;
constexpr Index least_count_of_ending = 10;

/// A word's shape with its last `letters`, or nothing if it is too short to have such an ending.
std::string stand_in(std::string_view word, std::size_t letters) {
  std::size_t start = word.size();
  for (std::size_t taken = 0; taken < letters && start > 0; --start) {
    taken += (static_cast<unsigned char>(word[start - 1]) & 0xC0U) != 0x80 ? 1 : 0;
  }
  const std::string shape = word_shape(word);
  if (letters == 0) {
    return '<' + shape + '>';
  }
  return start < 2 || !shape.ends_with('a')
             ? ""
             : '<' + shape + ' ' + std::string(word.substr(start)) + '>';
}

struct WordTokenizer : Tokenizer {
  Index size = usual_vocabulary;

  static void describe(Spec<WordTokenizer>& spec) {
    spec.summary(
        "A token for each word or sign. Unless the model is to write text, a word that has none "
        "gets that of its lower case, or of its shape and ending, such as `<Aa ing>`.");
    spec.option("size", &WordTokenizer::size, "How many of the most common words to keep.")
        .at_least(2)
        .at_most(largest_vocabulary);
  }

  TokenizerTraits traits() const override { return {.units = "words", .keeps_pieces = true}; }

  void fit(const Column& prose, std::span<const Index> rows) override {
    const PieceCounts found = count_pieces(prose, rows);
    const std::vector<std::string>& pieces = found.pieces.labels();
    LabelCounts words;
    for (std::size_t i = 0; i < pieces.size(); ++i) {
      words[own_label(pieces[i])] += found.counts[i];
    }
    const Index room = use.keeps_form() ? 0 : size / 10;
    table.add("<unk>");
    add_commonest(words, least_count_of_word, size - room, table);
    for (const std::size_t letters : {3, 2, 1, 0}) {
      LabelCounts stand_ins;
      for (std::size_t i = 0; i < pieces.size() && room > 0; ++i) {
        if (encode(pieces[i])[0] == 0) {
          stand_ins[stand_in(pieces[i], letters)] += found.counts[i];
        }
      }
      add_commonest(stand_ins, letters > 0 ? least_count_of_ending : least_count_of_word,
                    size - room * static_cast<Index>(letters) / 4, table);
    }
  }

  std::string_view take_piece(std::string_view& text) const override {
    return take_word(text, use.keeps_form());
  }

  std::vector<int> encode(std::string_view piece) const override {
    int token = table.find(own_label(piece));
    if (token < 0 && !use.keeps_form()) {
      token = table.find(plain_form(piece));
      for (const std::size_t letters : {3, 2, 1, 0}) {
        token = token >= 0 ? token : table.find(stand_in(piece, letters));
      }
    }
    return {std::max(token, 0)};
  }

  std::string spell(int token, int previous) const override {
    const std::string& text = table.labels().at(token);
    return previous >= 0 && is_spaced(table.labels().at(previous), text) ? ' ' + text : text;
  }

 private:
  /// Letter case tells much of a tag, and little of a whole text's class.
  std::string own_label(std::string_view piece) const {
    return use.is_cut || use.keeps_form() ? std::string(piece) : plain_form(piece);
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(tokenizers_words, registry) { registry.add<netkiln::WordTokenizer>("words"); }
