#include <netkiln/formats.hpp>

namespace netkiln {
namespace {

struct ConllDataset : Dataset, ConllOptions {
  Path path;
  Path validation_path;
  Path test_path;

  static void describe(Spec<ConllDataset>& spec) {
    using Self = ConllDataset;
    spec.summary(
        "Sentences with a token and its tag on each line, and an empty line after each. Give a "
        "column by number from 1, as last, or by its name in CoNLL-U.");
    spec.option("path", &Self::path, "The training sentences, gzipped or not.").required();
    spec.option("validation_path", &Self::validation_path, "A validation set.");
    spec.option("test_path", &Self::test_path, "A test set.");
    spec.option("token", &Self::token,
                "The tokens' column. By default the first, or the second if lines are numbered.");
    spec.option("tag", &Self::tag, "The tags' column. By default the last, or upos in CoNLL-U.");
    spec.option("columns", &Self::columns,
                "The columns' names. By default those of `# global.columns`, or else CoNLL-U's.");
    spec.option("underscore", &Self::underscore, "What `_` is among the tags. By default as found.")
        .one_of({"tag", "missing"});
    spec.option(
            "hash_lines", &Self::hash_lines,
            "What a line is that starts a sentence with `#` and has a token's columns. By default "
            "a token if it has a tag.")
        .one_of({"tokens", "comments"});
    spec.option("context", &Self::context,
                "The most tokens in a row. A longer sentence goes on in the next one.")
        .at_least(2)
        .at_most(longest_context);
    spec.option("encoding", &Self::encoding, encoding_help);
  }

  Claim claims(const FileStart& file) const override {
    const bool is_known = file.ending.starts_with(".conll") ||
                          file.bytes.starts_with("-DOCSTART-") ||
                          file.bytes.find("# sent_id = ") != std::string::npos;
    return is_known ? Claim::yes : Claim::no;
  }

  RawData open(const DataRequest& request) const override {
    return read_conll(path.text, validation_path.text, test_path.text, *this, request);
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(datasets_conll, registry) { registry.add<netkiln::ConllDataset>("conll"); }
