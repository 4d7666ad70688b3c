#pragma once

#include <array>

#include "weights/tokenizer/steps.hpp"

namespace netkiln {

class ModelFiles;

/// A tokenizer.json, which gives the tokens that Hugging Face's `tokenizers` does. Its own padding
/// and truncation are left out, as they are in transformers. Any thread may use it.
class TokenizerFile {
 public:
  /// A process reads each file once. Throws InputError.
  static std::shared_ptr<const TokenizerFile> of(const ModelFiles& files);

  explicit TokenizerFile(const nlohmann::json& file);

  /// With the added tokens.
  const std::vector<std::string>& labels() const { return labels_; }
  /// -1 if there is none.
  int find(std::string_view label) const;
  int unknown() const { return model_->unknown; }
  /// The special tokens that go around one text.
  const std::vector<int>& before() const { return before_; }
  const std::vector<int>& after() const { return after_; }
  /// A space belongs to the token of the word after it, and the file puts none before a text.
  bool needs_leading_space() const { return needs_leading_space_; }

  /// Without those special tokens.
  std::vector<int> encode(std::string_view text) const;
  std::string spell(int token, bool is_first) const { return decode_(labels_.at(token), is_first); }

 private:
  struct AddedToken {
    std::string content;
    int token;
    bool is_single_word;
    bool takes_space_before;
    bool takes_space_after;
  };
  /// By their first byte, and the longest first.
  using AddedTokens = std::array<std::vector<AddedToken>, 256>;

  /// Appends the added tokens of a text, and gives `take` what lies between them.
  static void part_at(const AddedTokens& added, std::string_view text, bool is_first,
                      std::vector<int>& tokens, const PartSink& take);
  void add_token(const nlohmann::json& entry);
  void read_post_processor(const nlohmann::json& step);

  Normalizer normalize_;
  PreTokenizer pre_tokenize_;
  std::unique_ptr<WordModel> model_;
  Decoder decode_;
  std::vector<std::string> labels_;
  /// Those that are looked for before the text is normalized, and after.
  AddedTokens raw_tokens_;
  AddedTokens normalized_tokens_;
  std::vector<int> before_;
  std::vector<int> after_;
  bool needs_leading_space_;
};

}  // namespace netkiln
