#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "config/yaml.hpp"
#include "init/draft.hpp"
#include "init/model_text.hpp"

namespace netkiln {
namespace {

/// Several inputs are flattened and joined.
std::string joining_layers(const Draft& draft) {
  std::string layers;
  std::string names;
  for (std::size_t i = 0; i < draft.inputs.size(); ++i) {
    layers += fmt::format("    - {{type: flatten, name: flat_{}, inputs: [{}]}}\n", i + 1,
                          to_flow_yaml(Value::of_text(draft.inputs[i])));
    names += fmt::format("{}flat_{}", i == 0 ? "" : ", ", i + 1);
  }
  return layers.empty() ? "" : layers + "    - {type: concat, inputs: [" + names + "]}\n";
}

Index epochs_for(Index steps, Index rows, Index batch_size, Index least, Index most) {
  return std::clamp<Index>(steps * batch_size / rows / 5 * 5, least, most);
}

}  // namespace

Recipe dense_recipe(const Draft& draft) {
  const Index batch_size =
      draft.rows < 1000 ? 32 : (draft.rows < 10'000 ? 64 : (draft.rows < 200'000 ? 128 : 512));
  return {
      joining_layers(draft) + model_text("perceptron", {{"first", draft.layer_name("hidden_1")},
                                                        {"second", draft.layer_name("hidden_2")},
                                                        {"body", draft.layer_name("body")}}),
      batch_size, epochs_for(draft.rows < 10'000 ? 10'000 : 4000, draft.rows, batch_size, 10, 100)};
}

std::string halving_stages(const Shape& shape, std::string input) {
  std::string layers;
  Index filters = 32;
  for (Index side = std::min(shape[0], shape[1]); side >= 8; side /= 2) {
    layers += model_text("halving_stage",
                         {{"filters", filters}, source_option(std::exchange(input, {}))});
    filters = std::min<Index>(2 * filters, 128);
  }
  return layers;
}

Recipe picture_training(const Draft& draft) {
  const Index batch_size = draft.rows < 5000 ? 32 : 64;
  return {{}, batch_size, epochs_for(5000, draft.rows, batch_size, 5, 40)};
}

/// The picture is halved, unless a target needs every pixel.
Recipe convolution_recipe(const Draft& draft) {
  const Shape& shape = draft.shape;
  Recipe recipe = picture_training(draft);
  if (shape.rank() != 3) {
    recipe.layers =
        fmt::format("    - {{type: reshape, shape: [{}, {}, 1]}}\n", shape[0], shape[1]);
  }
  if (std::ranges::any_of(draft.targets, &DraftTarget::is_picture)) {
    recipe.layers += model_text("every_pixel");
  } else {
    recipe.layers += halving_stages(shape, {}) +
                     model_text("hidden_layer", {{"result", std::string("hidden")}}) +
                     model_text("last_dropout");
  }
  return recipe;
}

}  // namespace netkiln
