#pragma once

#include <netkiln/shape.hpp>
#include <optional>
#include <string>

namespace netkiln {

struct Draft;
struct InitRequest;
struct RawData;
struct Recipe;

/// A pretrained model, as far as a recipe depends on it.
struct DraftModel {
  enum class Kind { text_encoder, language_model, image_transformer, image_convolutions };

  std::string from;
  /// Empty for a folder.
  std::string commit;
  Kind kind = Kind::text_encoder;
  /// Of a transformer.
  Index width = 0;
  Index depth = 0;
  /// The weights of its blocks, and those of its table of tokens.
  double body_weights = 0;
  double table_weights = 0;
  /// Of the pooled vector, as a sentence model may make it.
  bool has_unit_length = false;

  bool reads_images() const {
    return kind == Kind::image_transformer || kind == Kind::image_convolutions;
  }
};

/// What `init --pretrained` adds to a draft.
struct PretrainedDraft {
  /// As the user gave it. Empty leaves it to the recipe.
  std::string tune;
  std::optional<DraftModel> text_model = {};
  std::optional<DraftModel> image_model = {};
  /// About how many all rows have.
  double tokens = 0;
  Index images = 0;
  /// They seldom match exactly, and writing them would take longer than the training.
  bool has_long_answers = false;
};

/// Whether the data has texts or images that a pretrained model could read.
bool could_use_pretrained(const RawData& data, const Draft& draft);
/// For a draft that is otherwise complete. Tells the user what the models cost, and fetches them.
void choose_pretrained(const InitRequest& request, const RawData& data, Draft& draft);

Recipe pretrained_recipe(const Draft& draft, const PretrainedDraft& pretrained);

}  // namespace netkiln
