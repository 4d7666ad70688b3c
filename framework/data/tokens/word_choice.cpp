#include "data/tokens/word_choice.hpp"

#include <algorithm>
#include <map>

#include "formats/spelling.hpp"
#include "formats/text/cutting.hpp"

namespace netkiln {
namespace {

/// Words that come once train the tokens that new words will get.
constexpr Index least_count_of_word = 2;
constexpr Index least_count_of_ending = 10;

bool has_stand_ins(const Tokens& tokens) {
  return tokens.unit != Tokens::Unit::characters && !tokens.is_written;
}

/// Letter case tells much of a tag, and little of a whole text's class.
std::string own_label(const std::string& piece, const Tokens& tokens) {
  return tokens.unit == Tokens::Unit::words && !tokens.is_written ? plain_form(piece) : piece;
}

/// A word's shape with its last `letters`, or nothing if it is too short to have such an ending.
std::string stand_in(const std::string& word, std::size_t letters) {
  std::size_t start = word.size();
  for (std::size_t taken = 0; taken < letters && start > 0; --start) {
    taken += (static_cast<unsigned char>(word[start - 1]) & 0xC0U) != 0x80 ? 1 : 0;
  }
  const std::string shape = word_shape(word);
  if (letters == 0) {
    return '<' + shape + '>';
  }
  return start < 2 || !shape.ends_with('a') ? "" : '<' + shape + ' ' + word.substr(start) + '>';
}

void add_commonest(const std::map<std::string, Index>& counts, Index least, Index most,
                   Dictionary& labels) {
  std::vector<std::pair<std::string, Index>> sorted;
  std::ranges::copy_if(counts, std::back_inserter(sorted), [least](const auto& each) {
    return each.second >= least && !each.first.empty();
  });
  std::ranges::stable_sort(sorted, std::greater(), [](const auto& each) { return each.second; });
  for (auto each = sorted.begin(); each != sorted.end() && labels.size() < most; ++each) {
    labels.add(each->first);
  }
}

}  // namespace

std::string plain_form(std::string_view text) {
  std::string plain = folded(text);
  for (const auto& [curled, straight] :
       {std::pair{"‘", "'"}, {"’", "'"}, {"“", "\""}, {"”", "\""}}) {
    replace_every(plain, curled, straight);
  }
  return plain;
}

std::vector<std::string> choose_words(const PieceCounts& counts, const Tokens& tokens) {
  Dictionary labels;
  labels.add("<unk>");
  std::map<std::string, Index> words;
  for (std::size_t i = 0; i < counts.pieces.size(); ++i) {
    words[own_label(counts.pieces[i], tokens)] += counts.counts[i];
  }
  const Index room = has_stand_ins(tokens) ? tokens.most / 10 : 0;
  add_commonest(words, tokens.unit == Tokens::Unit::characters ? 1 : least_count_of_word,
                tokens.most - room, labels);
  for (const std::size_t letters : {3, 2, 1, 0}) {
    std::map<std::string, Index> stand_ins;
    for (std::size_t i = 0; i < counts.pieces.size() && room > 0; ++i) {
      if (find_word(counts.pieces[i], tokens, labels) == Vocabulary::unknown) {
        stand_ins[stand_in(counts.pieces[i], letters)] += counts.counts[i];
      }
    }
    add_commonest(stand_ins, letters > 0 ? least_count_of_ending : least_count_of_word,
                  tokens.most - room * static_cast<Index>(letters) / 4, labels);
  }
  return labels.texts();
}

Index find_word(const std::string& piece, const Tokens& tokens, const Dictionary& labels) {
  Index token = labels.find(own_label(piece, tokens));
  if (token < 0 && has_stand_ins(tokens)) {
    token = labels.find(plain_form(piece));
    for (const std::size_t letters : {3, 2, 1, 0}) {
      token = token >= 0 ? token : labels.find(stand_in(piece, letters));
    }
  }
  return std::max<Index>(token, Vocabulary::unknown);
}

}  // namespace netkiln
