#include <fmt/format.h>

#include <algorithm>

#include "init/draft.hpp"
#include "init/model_text.hpp"

namespace netkiln {

Recipe language_recipe(const Draft& draft) {
  constexpr Index batch_size = 24;
  // A short text is learned by heart after some passes.
  const Index steps =
      std::clamp<Index>(draft.rows * 4 / (batch_size * draft.shape[0]) / 100 * 100, 100, 300);
  return {.layers = model_text("language_model"),
          .is_whole = true,
          .training = fmt::format(R"(optimizer:
  type: adamw
  learning_rate: 0.01
  weight_decay: 0
  groups: [{{match: [transformer.*], optimizer: {{type: muon, learning_rate: 0.02, weight_decay: 0}}}}]
schedule: warmup_stable_decay
training:
  steps: {0}  # more of them, and a larger model, give better text
  batch_size: {1}
  early_stopping: {{every: {2} steps, patience: 3}}  # keeps the best weights
logging: {{every: {2} steps, evaluate_every: {2} steps}}
)",
                                  steps, batch_size, steps / 10) +
                      modules_text({"transformer_block"})};
}

Recipe answers_recipe(const Draft& draft) {
  const Index batch_size = draft.rows < 5000 ? 32 : 128;
  // A small table is learned by heart after some passes.
  const Index steps = std::clamp<Index>(draft.rows * 30 / batch_size / 100 * 100, 200, 1200);
  Recipe recipe{.layers = model_text("encoder_decoder"), .is_whole = true};
  recipe.training = fmt::format(R"(optimizer:
  type: adamw
  learning_rate: 0.005
  groups: [{{match: [encoder.*, decoder.*], optimizer: {{type: muon, learning_rate: 0.01}}}}]
schedule: {{type: warmup_stable_decay, warmup: 50 steps}}
training:
  steps: {0}
  batch_size: {1}
  early_stopping: {{every: {2} steps, patience: 3}}  # keeps the best weights
logging: {{every: {2} steps, evaluate_every: {2} steps}}
)",
                                steps, batch_size, steps / 5) +
                    modules_text({"transformer_block", "cross_attention"});
  return recipe;
}

Recipe tagging_recipe(const Draft& draft) {
  return {.layers = model_text("tagger"),
          .batch_size = 32,
          .epochs = std::clamp<Index>(2000 * 32 / draft.rows, 3, 40),
          .learning_rate = 0.01,
          .is_whole = true};
}

/// Each convolution reaches twice as far as the one before, until they span about half a case.
Recipe sequences_recipe(const Draft& draft) {
  constexpr Index kernel = 7;
  std::string layers;
  for (Index layer = 0, reach = 1; layer < 2 || (layer < 6 && 2 * reach < draft.shape[0]);
       ++layer) {
    const Index dilation = 2 * reach < draft.shape[0] ? Index{1} << layer : 1;
    layers += model_text("dilated_stage", {{"kernel", kernel}, {"dilation", dilation}});
    reach += (kernel - 1) * dilation;
  }
  const Index batch_size = draft.rows < 1000 ? 16 : 32;
  Recipe recipe{layers + model_text("mean_of_steps"), batch_size,
                std::clamp<Index>(1000 * batch_size / draft.rows / 5 * 5, 10, 200), 0.003};
  recipe.stops_early = draft.holds_out_validation();
  return recipe;
}

}  // namespace netkiln
