#include "engine/model.hpp"
#include "support/catch.hpp"
#include "support/trained.hpp"

using namespace netkiln;
using namespace netkiln::test;

namespace {

Model model_of(const std::string& layers, const Shape& input = {8, 8, 3}) {
  const Experiment experiment =
      experiment_of("loss: mse\noptimizer: sgd\nmodel:\n  layers:\n" + layers);
  Model model({experiment.model.layers, {{"input", input}}, {{.values = 10}}});
  model.allocate(0);
  return model;
}

std::string tensor_list(const Model& model) {
  std::string text;
  for (const NamedTensor& tensor : model.tensors()) {
    text += tensor.name + ' ' + tensor.shape.text() + ';';
  }
  return text;
}

}  // namespace

TEST_CASE("a residual block projects its input only where the shape changes") {
  const Model model = model_of(R"(
    - type: block
      name: stage
      repeat: 2
      residual: true
      layers: [{type: conv2d, name: conv, filters: 4, kernel: 3, padding: same, bias: false}])");
  CHECK(tensor_list(model) ==
        "stage.0.conv.weight 4×3×3×3;stage.0.projection.weight 4×3×1×1;stage.0.projection.bias "
        "4;stage.1.conv.weight 4×4×3×3;");
}

TEST_CASE("a projection follows the block's stride and normalization") {
  const Model model = model_of(R"(
    - {type: block, name: down, residual: true,
       layers: [{type: conv2d, filters: 6, kernel: 3, stride: 2, padding: 1}, batch_norm]})",
                               {7, 8, 3});
  CHECK(model.output(0).shape == Shape{4, 4, 6});
  CHECK_THAT(tensor_list(model),
             has_text("down.0.projection.weight 6×3×1×1;down.0.projection_norm.weight 6;"));
}

TEST_CASE("inputs looks within the copy first, and the block's name is the copy's input") {
  const Model model = model_of(R"(
    - {type: dense, name: a, units: 5}
    - type: block
      name: b
      repeat: 2
      layers:
        - {type: dense, name: a, units: 2}
        - {type: concat, inputs: [a, b, input]})",
                               {3});
  CHECK(model.output(0).shape == Shape{2 + (2 + 5 + 3) + 3});
}

TEST_CASE("adding a layer leaves the other layers' first weights alone") {
  const std::string last = "    - {type: dense, name: kept, units: 4}";
  const Model alone = model_of(last, {4});
  const Model second = model_of("    - {type: dense, units: 4}\n" + last, {4});
  CHECK(std::ranges::equal(alone.output(0).parameters[0], second.output(0).parameters[0]));
  CHECK_FALSE(std::ranges::equal(second.nodes()[1].parameters[0], second.output(0).parameters[0]));
}

TEST_CASE("a mistake in the graph names the layer, its line and the cause") {
  const std::string first = "    - {type: dense, name: hidden, units: 5}\n";
  CHECK_THROWS_WITH(
      model_of(first + "    - {type: add, name: sum, inputs: [hidden, input]}"),
      has_text("test.yaml:6:") && has_text("'sum'") && has_text("8×8×3") && has_text("5"));
  CHECK_THROWS_WITH(model_of(first + "    - {type: relu, inputs: [hiden]}"),
                    has_text("did you mean 'hidden'?"));
  CHECK_THROWS_WITH(model_of(first + "    - {type: relu, inputs: [input]}"),
                    has_text("nothing reads the output of layer 'hidden'"));
  CHECK_THROWS_WITH(model_of(first + "    - {type: conv2d, filters: 2, kernel: 3}"),
                    has_text("needs an image"));
  CHECK_THROWS_WITH(model_of("    - {type: block, repeat: 1000000000, layers: [relu]}"),
                    has_text("more than 10000 layers"));
  CHECK_THROWS_WITH(
      model_of(
          "    - {type: block, residual: true, layers: [{type: conv2d, filters: 2, kernel: 3}]}"),
      has_text("8×8×3 into 6×6×2"));
}
