#include <netkiln/formats.hpp>

namespace netkiln {
namespace {

struct Seq2seqDataset : Dataset, TableOptions {
  Path path;
  Path test_path;
  std::string prompt;
  std::string answer;
  std::string prompt_template = "auto";
  std::string system;

  Seq2seqDataset() { tokens = Choice<Tokenizer>("characters"); }

  static void describe(Spec<Seq2seqDataset>& spec) {
    using Self = Seq2seqDataset;
    spec.summary(
        "A table with a prompt and its answer in each row, for a model that writes the answer.");
    spec.option("path", &Self::path, "The table, in any form that `csv` reads.").required();
    spec.option("test_path", &Self::test_path, "A test set with the same columns.");
    spec.option("prompt", &Self::prompt, "The column that the model reads.").required();
    spec.option("target", &Self::answer, "The column that it learns to write.").required();
    spec.option("template", &Self::prompt_template,
                "What stands around a pretrained model's prompt. `auto` is its chat template, or "
                "else `plain`: a line end after the prompt.")
        .one_of({"auto", "chatml", "plain"});
    spec.option("system", &Self::system, "ChatML's system message. By default the model's own.");
    describe_tokens(spec,
                    "The most tokens of a prompt with its answer. By default what the rows need.");
    describe_spelling(spec);
  }

  void validate() const override {
    if (prompt == answer) {
      throw InputError::in_option("target", "the prompt and the answer are one column",
                                  "give two columns");
    }
    if (const TokenizerTraits traits = tokens.make()->traits(); !traits.is_ordered) {
      throw InputError::in_option("tokens",
                                  traits.units + " have no order, so they spell no answer",
                                  "write characters, words or {bpe: 4000}");
    }
  }

  /// A `csv` is listed first, so this gets only the new rows of its own runs.
  Claim claims(const FileStart& file) const override {
    return file.is_folder ? Claim::no : Claim::maybe;
  }

  RawData open(const DataRequest& request) const override {
    if (request.new_rows != nullptr) {
      return read_tables(path.text, "", *this, request);
    }
    TableOptions options = *this;
    options.features = {prompt};
    options.text = {prompt, answer};
    DataRequest texts = request;
    texts.targets.clear();
    texts.needs_targets = false;
    for (auto& reading : texts.readings) {
      reading.first.clear();
    }
    RawData data = read_tables(path.text, test_path.text, options, texts);
    for (RawRows* rows : {&data.train, &data.test}) {
      for (Index seen = 0; Column & column : rows->columns) {
        if (column.kind == Column::Kind::prose) {
          column.role = seen == 0 ? Column::Role::input : Column::Role::target;
          column.field = seen++ == 0 ? "prompt" : "answer";
          column.tokens.is_dialogue = true;
        }
      }
    }
    return data;
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(datasets_seq2seq, registry) { registry.add<netkiln::Seq2seqDataset>("seq2seq"); }
