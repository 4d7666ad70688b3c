#include "data/tokens/ngrams.hpp"

#include <algorithm>
#include <utility>

#include "data/tokens/word_choice.hpp"
#include "formats/step_rows.hpp"
#include "formats/text/cutting.hpp"

namespace netkiln {
namespace {

/// Runs of three or five characters as well would outweigh the words, and tell no more.
constexpr std::size_t run_characters = 4;

/// Visits each word, as "cats"; each two neighbours, as "the cats", where a text's ends are empty
/// words; and each run of a word that has a space on both sides, as "[ cat]" and "[ats ]".
template <class Visit>
void for_each_ngram(std::string_view prose, const Visit& visit) {
  const std::string plain = plain_form(prose);
  std::string_view rest = plain;
  std::string_view before;
  std::string label;
  std::string spaced;
  std::vector<std::size_t> starts;
  for (std::string_view word; !(word = take_piece(rest, {})).empty(); before = word) {
    visit(word);
    visit(label.assign(before).append(" ").append(word));
    spaced.assign(" ").append(word).append(" ");
    starts.clear();
    for (std::size_t at = 0; at <= spaced.size(); ++at) {
      if ((static_cast<unsigned char>(spaced[at]) & 0xC0U) != 0x80) {
        starts.push_back(at);
      }
    }
    // A word's only run would repeat the word.
    for (std::size_t i = run_characters; i < starts.size() && starts.size() > run_characters + 1;
         ++i) {
      const std::size_t first = starts[i - run_characters];
      visit(label.assign("[").append(spaced, first, starts[i] - first).append("]"));
    }
  }
  if (!before.empty()) {
    visit(label.assign(before).append(" "));
  }
}

}  // namespace

std::vector<std::string> choose_ngrams(const Column& prose, std::span<const Index> rows) {
  // Beyond this, evenly spaced rows stand for all, since most pairs of words come only once.
  constexpr Index most_bytes = 32 << 20;
  Index bytes = 0;
  for (const Index row : rows) {
    bytes += prose.length(row);
  }
  Dictionary all;
  std::vector<Index> counts;
  std::vector<Index> last_rows;
  for (Index i = 0; i < std::ssize(rows); i += bytes / most_bytes + 1) {
    for_each_ngram(prose.prose(rows[i]), [&](std::string_view label) {
      const Index number = all.add(label);
      counts.resize(all.size());
      last_rows.resize(all.size(), -1);
      counts[number] += std::exchange(last_rows[number], i) != i ? 1 : 0;
    });
  }
  std::vector<std::string> texts = all.texts();
  std::vector<std::pair<Index, std::string>> ranked;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    if (counts[i] > 1) {
      ranked.emplace_back(-counts[i], std::move(texts[i]));
    }
  }
  std::ranges::sort(ranked);
  std::vector<std::string> labels{"<unk>"};
  for (Index i = 0; i < std::min(std::ssize(ranked), prose.tokens.most - 1); ++i) {
    labels.push_back(std::move(ranked[i].second));
  }
  return labels;
}

Column encode_ngrams(const Column& prose, Index rows, const Dictionary& labels) {
  StepRows<float> steps;
  std::vector<float> tokens;
  for (Index row = 0; row < rows; ++row) {
    tokens.clear();
    for_each_ngram(prose.prose(row), [&](std::string_view label) {
      if (const Index token = labels.find(label); token >= 0) {
        tokens.push_back(static_cast<float>(token));
      }
    });
    std::ranges::sort(tokens);
    tokens.erase(std::unique(tokens.begin(), tokens.end()), tokens.end());
    if (tokens.empty()) {
      tokens.push_back(Vocabulary::unknown);
    }
    steps.make_room(tokens.size(), "the text");
    steps.add_row(tokens);
  }
  Column column = prose;
  std::move(steps).move_into(column);
  return column;
}

}  // namespace netkiln
