#pragma once

#include <netkiln/shape.hpp>
#include <optional>
#include <string>

#include "weights/model_files.hpp"

// What a pretrained model's files say of its texts, beside their tokens. All throw InputError.

namespace netkiln {

/// In tokens, with the special ones.
struct TextLengths {
  /// Where a text is cut unless the experiment says otherwise.
  Index usual;
  /// How many positions the model has.
  Index most;
};

TextLengths text_lengths(const ModelFiles& files);

/// What stands before and after a prompt, so that the model answers it.
struct PromptTemplate {
  std::string before;
  std::string after;

  /// An empty `system` message is left out.
  static PromptTemplate chatml(const std::string& system);
};

/// Nothing if the model has no chat template. Refuses any that is not ChatML.
std::optional<PromptTemplate> chat_template(const ModelFiles& files);

}  // namespace netkiln
