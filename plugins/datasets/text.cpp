#include <algorithm>
#include <netkiln/formats.hpp>

namespace netkiln {
namespace {

struct TextDataset : Dataset, TokenOptions {
  Path path;
  std::string encoding;

  TextDataset() : TokenOptions{Choice<Tokenizer>("characters"), 64} {}

  static void describe(Spec<TextDataset>& spec) {
    spec.summary("A text for a language model. Each token's target is the next one.");
    spec.option("path", &TextDataset::path, "A text file, gzipped or not, or a folder of them.")
        .required();
    describe_tokens(spec, "How many tokens the model sees at once.");
    spec.option("encoding", &TextDataset::encoding, encoding_help);
  }

  void validate() const override {
    if (const TokenizerTraits traits = tokens.make()->traits(); !traits.is_ordered) {
      throw InputError::in_option("tokens", traits.units + " have no order, so none is the next",
                                  "write characters, words or {bpe: 4000}");
    }
  }

  RawData open(const DataRequest& request) const override {
    const NewRows* wanted = request.new_rows;
    const bool is_told = wanted == nullptr || std::ranges::count(wanted->given, "encoding") > 0;
    TokenOptions options = *this;
    // The layer that asks for the text as it is spelled will also say whose tokens those are.
    if (request.reading_of(Column().field).contains("verbatim")) {
      options.tokens = Choice<Tokenizer>("pretrained");
    }
    return read_text(path.text, is_told ? encoding : "", options);
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(datasets_text, registry) { registry.add<netkiln::TextDataset>("text"); }
