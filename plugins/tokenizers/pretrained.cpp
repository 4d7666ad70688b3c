#include <netkiln/pretrained_tokenizer.hpp>

namespace netkiln {
namespace {

struct PublishedTokenizer : PretrainedTokenizer {
  static void describe(Spec<PublishedTokenizer>& spec) {
    spec.summary(
        "The tokenizer.json of a published model. The text that a `pretrained` layer reads gets "
        "that model's without being told.");
    spec.option("from", &PublishedTokenizer::from,
                "A name on the Hugging Face hub, or the whole path of a model's folder.")
        .required();
    spec.option("revision", &PublishedTokenizer::revision, "A branch, tag or commit on the hub.");
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(tokenizers_pretrained, registry) {
  registry.add<netkiln::PublishedTokenizer>("pretrained");
}
