#pragma once

#include <netkiln/columns.hpp>
#include <nlohmann/json_fwd.hpp>
#include <span>

#include "formats/dictionary.hpp"

namespace netkiln {

struct PieceModel;

/// The different pieces of some texts, as they first come, and how often each does.
struct PieceCounts {
  std::vector<std::string> pieces;
  std::vector<Index> counts;
};

/// The tokens that a model knows, and the way from a text to their numbers and back.
class Vocabulary {
 public:
  /// Stands for whatever has no token of its own, and for an empty text.
  static constexpr int unknown = 0;

  /// Learns from the chosen rows of a column of prose.
  Vocabulary(const Column& prose, std::span<const Index> rows);
  /// Throws std::exception if the JSON is damaged.
  explicit Vocabulary(const nlohmann::json& json);
  void save(nlohmann::json& json) const;

  const Tokens& tokens() const { return tokens_; }
  Index size() const { return std::ssize(labels_); }
  /// Each token as valid UTF-8, for people.
  const std::vector<std::string>& labels() const { return labels_; }
  const Dictionary& numbers() const { return numbers_; }

  /// The same column with tokens in place of bytes: one byte each if the vocabulary is that small.
  /// Every row has at least one.
  Column encode(const Column& prose, Index rows) const;
  /// `unknown_pieces` receives each different piece that has no token.
  std::vector<int> encode(std::string_view text,
                          std::vector<std::string>* unknown_pieces = nullptr) const;
  /// The bytes to write for a token after `previous`, or -1. They may be a part of a character.
  std::string spell(int token, int previous) const;

 private:
  /// The tokens of each piece.
  std::vector<std::vector<int>> look_up(const std::vector<std::string>& pieces) const;
  void index_labels();

  Tokens tokens_;
  std::vector<std::string> labels_;
  Dictionary numbers_;
  /// SentencePiece's, for `bpe`.
  std::string model_;
  std::shared_ptr<const PieceModel> loaded_model_;
};

}  // namespace netkiln
