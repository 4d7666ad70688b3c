#include <netkiln/plugin.hpp>

struct TypeName : netkiln::Tokenizer {
  int length = 2;

  static void describe(netkiln::Spec<TypeName>& spec) {
    spec.summary("A token for each run of characters.");
    spec.option("length", &TypeName::length, "How many characters make a token.").at_least(1);
  }

  netkiln::TokenizerTraits traits() const override { return {.keeps_pieces = true}; }

  std::string_view take_piece(std::string_view& text) const override {
    const std::string_view whole = text;
    for (int i = 0; i < length; ++i) {
      netkiln::take_character(text);
    }
    return whole.substr(0, whole.size() - text.size());
  }

  // A piece that is not in the table gets token 0.
  void fit(const netkiln::Column& prose, std::span<const netkiln::Index> rows) override {
    table.add("<unk>");
    const netkiln::PieceCounts found = count_pieces(prose, rows);
    for (const std::string& piece : found.pieces.labels()) {
      table.add(piece);
    }
  }
};

NETKILN_PLUGIN(registry) { registry.add<TypeName>("type_name"); }
