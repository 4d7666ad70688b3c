#include <fmt/format.h>

#include <algorithm>

#include "init/draft.hpp"

namespace netkiln {

Recipe language_recipe(const Draft& draft) {
  constexpr Index batch_size = 16;
  // A short text is learned by heart after some passes.
  const Index steps =
      std::clamp<Index>(draft.rows * 10 / (batch_size * draft.shape[0]) / 100 * 100, 200, 1000);
  return {
      .layers = R"(    - {type: embedding, name: tokens, size: 96}
    - type: block
      name: transformer
      repeat: 3
      layers:
        - type: block
          name: attend
          residual: true
          layers: [layer_norm, {type: attention, heads: 4, causal: true, rotary: true}]
        - type: block
          name: compute
          residual: true
          layers:
            - layer_norm
            - {type: linear, units: 384, activation: gelu}
            - {type: linear, units: 96}
    - layer_norm
    - {type: linear, name: output, units: auto}
)",
      .is_whole = true,
      .training = fmt::format(R"(optimizer: {{type: adamw, learning_rate: 0.004, weight_decay: 0.1}}
schedule: {{type: cosine, warmup: 100 steps}}
training:
  steps: {0}  # more of them, and a larger model, give better text
  batch_size: {1}
  clip_norm: 1
  early_stopping: {{every: {2} steps, patience: 3}}  # keeps the best weights
logging: {{every: {2} steps, evaluate_every: {2} steps}}
)",
                              steps, batch_size, steps / 10)};
}

Recipe tagging_recipe(const Draft& draft) {
  return {
      .layers =
          R"(    - {type: embedding, name: words, size: 64, weight_init: {type: normal, stddev: 0.1}}
    - {type: dropout, rate: 0.3}
    - {type: lstm, units: 64, bidirectional: true}
    - {type: dropout, rate: 0.3}
    - {type: linear, name: output, units: auto}
)",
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
    layers += fmt::format(
        "    - {{type: conv1d, filters: 48, kernel: {}, dilation: {}, padding: same, bias: "
        "false}}\n"
        "    - {{type: batch_norm, activation: relu}}\n",
        kernel, dilation);
    reach += (kernel - 1) * dilation;
  }
  const Index batch_size = draft.rows < 1000 ? 16 : 32;
  Recipe recipe{layers + "    - {type: global_avg_pool1d, name: body}\n", batch_size,
                std::clamp<Index>(1000 * batch_size / draft.rows / 5 * 5, 10, 200), 0.003};
  recipe.stops_early = draft.holds_out_validation();
  return recipe;
}

Recipe series_recipe(const Draft& draft) {
  const Index horizon = draft.shape[0];
  const Index targets = draft.shape[1];
  const std::string from_zero = "weight_init: {type: constant, value: 0}";
  std::string layers = "    - {type: dense, name: steps, units: auto, " + from_zero + "}\n";
  if (draft.has_plain_input) {
    layers.insert(
        0, fmt::format(
               "    - {{type: linear, units: {}}}  # mixes the columns of each step into a few\n",
               targets + 1));
  } else if (targets > 1) {
    layers = fmt::format(
        "    - transpose  # the columns share one linear map from their past to their future\n"
        "    - {{type: linear, units: {}, {}}}\n"
        "    - {{type: transpose, name: steps}}\n",
        horizon, from_zero);
  }
  if (draft.drifts) {
    layers = fmt::format(
        "    - {{type: remove_level, channels: {0}}}  # the level differs from one window to "
        "another\n{1}"
        "    - {{type: restore_level, channels: {0}, inputs: [steps, input]}}\n",
        targets, layers);
  }
  const Index batch_size = draft.rows < 1000 ? 16 : (draft.rows < 100'000 ? 64 : 256);
  return {.layers = layers,
          .batch_size = batch_size,
          .epochs = std::clamp<Index>(6000 * batch_size / draft.rows / 5 * 5, 5, 500),
          .learning_rate = draft.rows < 1000 ? 0.01 : 0.001,
          .is_whole = true};
}

}  // namespace netkiln
