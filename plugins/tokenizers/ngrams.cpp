#include <algorithm>
#include <netkiln/words.hpp>
#include <utility>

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
  for (std::string_view word; !(word = take_word(rest)).empty(); before = word) {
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

struct NgramTokenizer : Tokenizer {
  Index size = usual_vocabulary;

  static void describe(Spec<NgramTokenizer>& spec) {
    spec.summary(
        "A text's different words, pairs of words and runs of characters, for a `token_bag`.");
    spec.option("size", &NgramTokenizer::size, "How many of the most common n-grams to keep.")
        .at_least(2)
        .at_most(largest_vocabulary);
  }

  TokenizerTraits traits() const override { return {.units = "n-grams", .is_ordered = false}; }

  /// Keeps the commonest that two or more rows have.
  void fit(const Column& prose, std::span<const Index> rows) override {
    // Beyond this, evenly spaced rows stand for all, since most pairs of words come only once.
    constexpr Index most_bytes = 32 << 20;
    Index bytes = 0;
    for (const Index row : rows) {
      bytes += prose.length(row);
    }
    TokenTable all;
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
    std::vector<std::pair<Index, std::string_view>> ranked;
    for (Index i = 0; i < all.size(); ++i) {
      if (counts[i] > 1) {
        ranked.emplace_back(-counts[i], all.labels()[i]);
      }
    }
    std::ranges::sort(ranked);
    table.add("<unk>");
    for (Index i = 0; i < std::min(std::ssize(ranked), size - 1); ++i) {
      table.add(ranked[i].second);
    }
  }

  /// The known ones, each once and in the table's order.
  std::vector<int> encode(std::string_view piece) const override {
    std::vector<int> tokens;
    for_each_ngram(piece, [&](std::string_view label) {
      if (const int token = table.find(label); token >= 0) {
        tokens.push_back(token);
      }
    });
    std::ranges::sort(tokens);
    tokens.erase(std::unique(tokens.begin(), tokens.end()), tokens.end());
    return tokens;
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(tokenizers_ngrams, registry) { registry.add<netkiln::NgramTokenizer>("ngrams"); }
