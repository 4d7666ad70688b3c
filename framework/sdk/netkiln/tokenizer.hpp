#pragma once

#include <netkiln/columns.hpp>
#include <netkiln/registry.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace netkiln {

inline constexpr Index usual_vocabulary = 100'000;
inline constexpr Index largest_vocabulary = 250'000;

/// Tokens by their numbers and by their labels.
class TokenTable {
 public:
  TokenTable() : TokenTable(std::vector<std::string>()) {}
  /// Of equal labels, the last is found.
  explicit TokenTable(std::vector<std::string> labels);

  /// The label's number, which is the next one if it is new.
  int add(std::string_view label);
  /// -1 if there is none.
  int find(std::string_view label) const;
  Index size() const { return std::ssize(labels_); }
  const std::vector<std::string>& labels() const { return labels_; }

 private:
  std::size_t slot_of(std::string_view label) const;
  void index_labels();

  std::vector<std::string> labels_;
  /// The first 256 are for labels of one byte, which need no hashing.
  std::vector<int> slots_;
};

/// The different pieces of some texts, as they first come, and how often each does.
struct PieceCounts {
  TokenTable pieces;
  std::vector<Index> counts;

  void add(std::string_view piece);
};

struct TokenizerTraits {
  /// What its tokens are, for the summary of the data.
  std::string units = "tokens";
  /// Each piece becomes exactly one token.
  bool keeps_pieces = false;
  /// False if a text's tokens are a set, in which none is the next.
  bool is_ordered = true;
  /// Stands for what has no token of its own, so a language model never writes it; or -1.
  int unknown = 0;
  /// The tokens are those of a pretrained model's files. `setup` reads them, and no run holds them.
  bool is_pretrained = false;
  /// Special tokens around each text.
  std::vector<int> before = {};
  std::vector<int> after = {};
  /// Those with which a model ends what it writes. The first ends each answer in training.
  std::vector<int> ends = {};
};

/// The way from a text to the numbers of its tokens, and back. A text is taken a piece at a time,
/// and equal pieces are encoded once. Many threads call the const methods at once.
struct Tokenizer : Component {
  static constexpr Kind kind = Kind::tokenizer;

  /// What the text is for. netkiln sets it first.
  Tokens use;
  /// `fit` fills these, with valid UTF-8. A run stores them, and puts them back in place of `fit`.
  /// Fine-tuning may add tokens to a table that has no model.
  TokenTable table;
  std::string model;

  /// Learns from the chosen rows of a column of prose. May throw InputError.
  virtual void fit(const Column& prose, std::span<const Index> rows) = 0;
  /// Called once `table` and `model` are there. Throws std::exception if they are damaged.
  virtual void setup() {}
  virtual TokenizerTraits traits() const { return {}; }

  /// Takes a piece off the front, which no token reaches beyond. By default that is all of it. An
  /// empty piece ends the text.
  virtual std::string_view take_piece(std::string_view& text) const;
  /// By default the token with that label, or else 0.
  virtual std::vector<int> encode(std::string_view piece) const;
  /// The bytes to write for a token after `previous`, which is -1 at the start. They may be a part
  /// of a character. By default its label.
  virtual std::string spell(int token, int previous) const;

  /// As `take_piece`, but a whole word of a text that is cut already.
  std::string_view next_piece(std::string_view& text) const;
  PieceCounts count_pieces(const Column& prose, std::span<const Index> rows) const;
};

/// Takes a line off the front, and gives it without its end.
std::string_view take_line(std::string_view& text);

}  // namespace netkiln
