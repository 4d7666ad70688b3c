#pragma once

#include <functional>
#include <memory>
#include <netkiln/tokenizer.hpp>

namespace netkiln {

class TokenizerFile;

/// The tokenizer.json of a pretrained model. Its `model` is that file's hash.
struct PretrainedTokenizer : Tokenizer {
  std::string from;
  std::string revision;

  void fit(const Column& prose, std::span<const Index> rows) override;
  /// Throws InputError.
  void setup() override;
  TokenizerTraits traits() const override { return traits_; }
  std::vector<int> encode(std::string_view piece) const override;
  std::string spell(int token, int previous) const override;

 private:
  std::shared_ptr<const TokenizerFile> file_;
  TokenizerTraits traits_{.units = "parts of words", .unknown = -1, .is_pretrained = true};
  std::function<std::string(std::string)> before_normalizing_;
};

}  // namespace netkiln
