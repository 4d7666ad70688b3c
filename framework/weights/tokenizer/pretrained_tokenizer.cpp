#include <fmt/format.h>

#include <algorithm>
#include <netkiln/pretrained_tokenizer.hpp>

#include "support/json.hpp"
#include "support/messages.hpp"
#include "weights/model_files.hpp"
#include "weights/tokenizer/tokenizer_file.hpp"

namespace netkiln {
namespace {

/// The tokenizer's own end token, and then those at which the model's generation stops.
std::vector<int> end_tokens(const ModelFiles& files, const TokenizerFile& file) {
  std::vector<int> ends;
  if (const auto eos =
          value_or<nlohmann::json>(files.json("tokenizer_config.json"), "eos_token", {});
      !eos.is_null()) {
    ends.push_back(file.find((eos.is_object() ? eos.at("content") : eos).get<std::string>()));
  }
  for (const char* name : {"generation_config.json", "config.json"}) {
    // A single number is a list of one to this loop.
    for (const auto& token : value_or<nlohmann::json>(files.json(name), "eos_token_id", {})) {
      ends.push_back(token.get<int>());
    }
  }
  std::erase_if(ends,
                [&file](int token) { return token < 0 || token >= std::ssize(file.labels()); });
  return ends;
}

}  // namespace

void PretrainedTokenizer::fit(const Column& /*prose*/, std::span<const Index> /*rows*/) {}

void PretrainedTokenizer::setup() {
  const ModelFiles files = ModelFiles::open(from, revision);
  file_ = TokenizerFile::of(files);
  const std::string hash = files.sha256("tokenizer.json");
  if (!model.empty() && model != hash) {
    throw InputError(
        fmt::format("the tokenizer.json of '{}' is not the one that the run had", from),
        "put that file back, or give the 'revision' that the run was trained on");
  }
  model = hash;
  std::vector<std::string> labels = file_->labels();
  try {
    // A model may score more tokens than any text has, to round their number.
    constexpr Index most = 1 << 24;
    const Index scored = value_or<Index>(files.json("config.json"), "vocab_size", 0);
    while (std::ssize(labels) < std::min(scored, most)) {
      labels.push_back(fmt::format("<unused {}>", labels.size()));
    }
    traits_.ends = end_tokens(files, *file_);
    const bool lowers = value_or(files.json("sentence_bert_config.json"), "do_lower_case", false);
    before_normalizing_ =
        read_normalizer(lowers ? nlohmann::json{{"type", "Lowercase"}} : nlohmann::json());
  } catch (const nlohmann::json::exception& error) {
    throw InputError(fmt::format("a config of '{}' is damaged: {}", from, json_cause(error)),
                     "save or download the model again");
  }
  table = TokenTable(std::move(labels));
  traits_.unknown = file_->unknown();
  traits_.before = file_->before();
  traits_.after = file_->after();
}

std::vector<int> PretrainedTokenizer::encode(std::string_view piece) const {
  const bool adds_space = use.is_cut && file_->needs_leading_space();
  return file_->encode(before_normalizing_((adds_space ? " " : "") + std::string(piece)));
}

std::string PretrainedTokenizer::spell(int token, int previous) const {
  return token < std::ssize(file_->labels()) ? file_->spell(token, previous < 0) : "";
}

}  // namespace netkiln
