#include <netkiln/words.hpp>

#include "commonest.hpp"

namespace netkiln {
namespace {

struct CharacterTokenizer : Tokenizer {
  static void describe(Spec<CharacterTokenizer>& spec) {
    spec.summary("A token for each Unicode character.");
  }

  TokenizerTraits traits() const override { return {.units = "characters", .keeps_pieces = true}; }

  void fit(const Column& prose, std::span<const Index> rows) override {
    const PieceCounts found = count_pieces(prose, rows);
    LabelCounts counts;
    for (Index i = 0; i < found.pieces.size(); ++i) {
      counts[found.pieces.labels()[i]] = found.counts[i];
    }
    table.add("<unk>");
    add_commonest(counts, 1, usual_vocabulary, table);
  }

  std::string_view take_piece(std::string_view& text) const override {
    return take_character(text);
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(tokenizers_characters, registry) {
  registry.add<netkiln::CharacterTokenizer>("characters");
}
