#include <netkiln/labelled_texts.hpp>

namespace netkiln {
namespace {

struct FasttextDataset : Dataset, LabelledTextOptions {
  static void describe(Spec<FasttextDataset>& spec) {
    spec.summary(
        "fastText's format: a text on each line, with labels such as `__label__spam`. It is the "
        "input `text`. Several labels become one target, with `|` between them.");
    describe_texts(spec, "The training texts, gzipped or not.");
  }

  /// A label may come anywhere in the line, but is a word by itself, and no cell of a table.
  Claim claims(const FileStart& file) const override {
    const std::string line = file.bytes.substr(0, file.bytes.find('\n'));
    const std::size_t label = line.find(fasttext_prefix);
    const bool is_labelled = label != std::string::npos &&
                             (label == 0 || line[label - 1] == ' ' || line[label - 1] == '\t');
    return is_labelled && file.ending != ".csv" ? Claim::yes : Claim::no;
  }

  RawData open(const DataRequest& request) const override { return read_fasttext(*this, request); }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(datasets_fasttext, registry) { registry.add<netkiln::FasttextDataset>("fasttext"); }
