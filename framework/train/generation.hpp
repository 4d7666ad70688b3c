#pragma once

#include <functional>

#include "engine/continuation.hpp"
#include "train/network.hpp"

namespace netkiln {

class Vocabulary;

/// How a language model's tokens are chosen.
struct Sampling {
  Index tokens = 300;
  /// Divides the scores. 0 takes the likeliest token.
  double temperature = 1;
  /// Only so many of the likeliest tokens can be drawn. 0 means all.
  Index top_k = 0;
  Index seed = 0;
};

/// Whether one of its heads scores the next token of a text or of an answer.
bool is_language_model(const Network& network);

/// The token for a uniform number in [0, 1). It is never below `first`, which keeps out "unknown".
/// `weights` is working memory. Throws InputError if a score is not finite.
int draw_token(std::span<const float> scores, const Sampling& sampling, float uniform,
               std::vector<float>& weights, int first = 1);

/// Takes the whole characters off the front of `bytes`, with U+FFFD for each byte that belongs to
/// none. Unless `is_end`, it leaves a last character that more bytes may complete.
std::string take_characters(std::string& bytes, bool is_end);

/// Continues a prompt, or answers it if the model was trained on prompts and answers.
class TextGenerator {
 public:
  /// The network must outlive it and keep its weights. An empty prompt stands for the start of a
  /// line. Throws InputError if it is no language model.
  TextGenerator(const Network& network, std::string prompt);

  /// What the model cannot see of the prompt.
  const std::vector<std::string>& warnings() const { return warnings_; }
  /// Gives `write` the prompt and then its continuation as it grows, or an answer alone, always in
  /// whole characters. Each `sample` has random numbers of its own.
  void generate(const Sampling& sampling, Index sample,
                const std::function<void(std::string_view)>& write);
  /// The same as one text.
  std::string text(const Sampling& sampling, Index sample = 0);

  struct Answer {
    /// Without the spaces around it.
    std::string text;
    /// False if the context was full before the end token came.
    bool has_ended = false;
  };
  /// The likeliest token at each step after another prompt, as DialogueForm frames it.
  Answer answer(std::span<const float> prompt);
  /// Whether that answer is this text. It stops as soon as it cannot be.
  bool writes(std::span<const float> prompt, std::string_view wanted);

 private:
  /// Goes on while `write` returns true. Returns whether an end token stopped it.
  bool write_after(std::vector<float> seen, int previous, const Sampling& sampling, Index sample,
                   const std::function<bool(std::string_view)>& write);

  Continuation continuation_;
  const Vocabulary& vocabulary_;
  bool answers_;
  std::vector<int> ends_;
  std::string prompt_;
  /// Its last tokens, as many as the context holds, or all that an answer follows.
  std::vector<float> start_;
  std::vector<std::string> warnings_;
};

}  // namespace netkiln
