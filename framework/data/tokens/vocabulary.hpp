#pragma once

#include <netkiln/tokenizer.hpp>
#include <nlohmann/json_fwd.hpp>
#include <span>

namespace netkiln {

/// A new tokenizer for such text, which has no tokens yet.
std::unique_ptr<Tokenizer> make_tokenizer(const Tokens& tokens);

/// A tokenizer that is ready for use, as a run stores it and as it encodes whole columns.
class Vocabulary {
 public:
  /// Among tokens that are learned from the data, and among categories.
  static constexpr int unknown = 0;

  /// Learns from the chosen rows of a column of prose.
  Vocabulary(const Column& prose, std::span<const Index> rows);
  /// Throws std::exception if the JSON is damaged.
  explicit Vocabulary(const nlohmann::json& json);
  void save(nlohmann::json& json) const;

  /// A stored one that a plugin or a pretrained model's files must open cannot encode or spell.
  bool is_open() const { return is_open_; }
  Vocabulary opened_by(const AnyChoice& tokenizer) const;

  const Tokenizer& tokenizer() const { return *tokenizer_; }
  const Tokens& tokens() const { return tokenizer_->use; }
  const TokenizerTraits& traits() const { return traits_; }
  Index size() const { return tokenizer_->table.size(); }
  /// Each token as valid UTF-8, for people.
  const std::vector<std::string>& labels() const { return tokenizer_->table.labels(); }
  /// It has more than a table, which therefore cannot grow, and might not be learned alike again.
  bool has_model() const { return !tokenizer_->model.empty(); }

  /// The same column with tokens in place of bytes: one byte each if the vocabulary is that small.
  /// Every row has at least one, and its special tokens unless the model is to write such text.
  Column encode(const Column& prose, Index rows) const;
  /// Without special tokens. `unknown_pieces` receives each different piece that has no token.
  std::vector<int> encode(std::string_view text,
                          std::vector<std::string>* unknown_pieces = nullptr) const;
  /// The bytes to write for a token after `previous`, or -1. They may be a part of a character.
  std::string spell(int token, int previous) const { return tokenizer_->spell(token, previous); }

 private:
  explicit Vocabulary(std::unique_ptr<Tokenizer> tokenizer) { take(std::move(tokenizer)); }
  void take(std::unique_ptr<Tokenizer> tokenizer);
  std::vector<int> look_up(std::string_view piece) const;

  std::shared_ptr<const Tokenizer> tokenizer_;
  TokenizerTraits traits_;
  bool is_open_ = true;
  bool is_plugin_ = false;
};

}  // namespace netkiln
