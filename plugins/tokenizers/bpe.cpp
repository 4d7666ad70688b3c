#include <algorithm>
#include <netkiln/words.hpp>
#include <stdexcept>

namespace netkiln {
namespace {

struct BytePairTokenizer : Tokenizer {
  Index size = 4000;

  static void describe(Spec<BytePairTokenizer>& spec) {
    spec.summary("Subwords, learned by SentencePiece's byte-pair encoding.");
    // 257 are taken by "unknown" and the bytes.
    spec.option("size", &BytePairTokenizer::size, "How many tokens it may learn.")
        .at_least(400)
        .at_most(largest_vocabulary);
  }

  TokenizerTraits traits() const override { return {.units = "parts of words"}; }

  void fit(const Column& prose, std::span<const Index> rows) override {
    model = BytePairs::learn(count_pieces(prose, rows), size);
    table = TokenTable(BytePairs::load(model).labels);
  }

  void setup() override {
    pairs_ = BytePairs::load(model);
    // After its own may come the token that ends an answer.
    if (std::ranges::mismatch(pairs_.labels, table.labels()).in1 != pairs_.labels.end()) {
      throw std::invalid_argument("its tokens are not those of its SentencePiece model");
    }
  }

  std::string_view take_piece(std::string_view& text) const override {
    return take_spaced_word(text);
  }
  std::vector<int> encode(std::string_view piece) const override { return pairs_.encode(piece); }
  std::string spell(int token, int /*previous*/) const override { return pairs_.spell(token); }

 private:
  BytePairs pairs_;
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(tokenizers_bpe, registry) { registry.add<netkiln::BytePairTokenizer>("bpe"); }
