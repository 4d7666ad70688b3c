#pragma once

#include "data/split.hpp"
#include "data/tokens/vocabulary.hpp"

namespace netkiln {

/// Whether the rows are prompts with their answers.
inline bool is_dialogue(const Encoding& encoding) {
  return !encoding.inputs.empty() && encoding.inputs[0].columns[0]->column().tokens.is_dialogue;
}

/// How a prompt and its answer become a model's row. One input has both, or else `prompt` and
/// `answer` are two, of which the second starts with the end token.
struct DialogueForm {
  /// The tokens around a prompt.
  std::vector<float> before;
  std::vector<float> after;
  float end = 0;
  /// Among the training rows, with its end token. A new prompt leaves room for so many.
  Index longest_answer = 1;
  Index context = 0;
  bool has_two_inputs = false;

  /// As the first input's column keeps it.
  void add_to(Reading& reading) const;
  /// Throws InputError if that is damaged.
  static DialogueForm of(const Encoding& encoding);

  /// How many tokens a prompt and its answer, with the end token, can have together.
  Index room() const { return context + 1 - std::ssize(before) - std::ssize(after); }
  /// How many of a prompt's first tokens are kept beside an answer that needs so many. The prompt
  /// gives way, unless the answer could not fit anyway.
  Index kept_of_prompt(Index prompt, Index answer) const;
  /// The same beside an answer that the model is still to write.
  Index kept_of_new_prompt(Index prompt) const;
  /// The prompt, with what stands around it.
  std::vector<float> framed(std::span<const float> prompt) const;
};

/// One row in tokens.
struct DialogueRow {
  std::vector<float> prompt;
  /// It lacks its end token if it was cut, and is empty if it is not wanted.
  std::vector<float> answer;

  /// That of a split that has its targets.
  static DialogueRow of(const Encoding& encoding, Index head, const Split& split, Index row);
};

/// `prompts` and `answers` are columns of tokens. Without targets, `answers` has no cells. Tells
/// `notes` of the rows that are cut.
std::shared_ptr<const Split> dialogue_rows(const DialogueForm& form, const Column& prompts,
                                           const Column& answers, LongArray<Index> rows,
                                           std::vector<std::string>& notes);

}  // namespace netkiln
