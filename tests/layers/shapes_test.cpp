#include <netkiln/layer.hpp>

#include "support/catch.hpp"
#include "support/components.hpp"

namespace netkiln::test {
namespace {

Shape shape_after(const std::string& text, const std::vector<Shape>& inputs) {
  LayerSetup setup{.inputs = inputs};
  return choose<Layer>(text).make()->setup(setup);
}

TEST_CASE("output shapes follow PyTorch's formulas") {
  const auto shape = [](const std::string& text) {
    return shape_after(text, {{28, 31, 4}}).text();
  };
  CHECK(shape("{type: conv2d, filters: 8, kernel: 5}") == "24×27×8");
  CHECK(shape("{type: conv2d, filters: 8, kernel: 3, stride: 2, padding: 1}") == "14×16×8");
  CHECK(shape("{type: conv2d, filters: 8, kernel: [3, 1], dilation: 4}") == "20×31×8");
  CHECK(shape("{type: conv2d, filters: 8, kernel: 4, dilation: 3, padding: 'same'}") == "28×31×8");
  CHECK(shape("{type: max_pool2d, kernel: 3}") == "9×10×4");
  CHECK(shape("{type: avg_pool2d, kernel: 3, stride: 2, padding: 1}") == "14×16×4");
  CHECK(shape("global_avg_pool2d") == "4");
  CHECK(shape_after("concat", {{2, 3, 4}, {2, 3, 1}}).text() == "2×3×5");
}

TEST_CASE("a mistake of shape shows what clashes, and a remedy") {
  const auto [text, inputs,
              message] = GENERATE(table<std::string, std::vector<Shape>, std::string>({
      {"{type: conv2d, filters: 8, kernel: 5}", {{4, 9, 2}}, "covers 5×5, but its input is 4×9×2"},
      {"{type: conv2d, filters: 8, kernel: 3}", {{784}}, "needs an image"},
      {"{type: conv2d, filters: 8, kernel: 1, groups: 4}", {{5, 5, 6}}, "its 6 input channels"},
      {"{type: conv2d, filters: 6, kernel: 1, groups: 4}", {{5, 5, 8}}, "its 6 filters"},
      {"{type: conv2d, filters: 6, kernel: 3, stride: 2, padding: 'same'}",
       {{5, 5, 8}},
       "a stride of 1"},
      {"{type: conv2d, filters: 9000000000000000000, kernel: 3}", {{5, 5, 8}}, "over the limit"},
      {"{type: conv2d, filters: 100000, kernel: 3}", {{3, 3, 100'000}}, "its weights are"},
      {"{type: conv2d, filters: 8, kernel: 3, padding: 10000}", {{5, 5, 8}}, "over the limit"},
      {"{type: max_pool2d, kernel: 2}", {{1, 1, 64}}, "covers 2×2, but its input is 1×1×64"},
      {"{type: max_pool2d, kernel: 2, padding: 2}", {{8, 8, 1}}, "more than half of the kernel"},
      {"{type: reshape, shape: [7, 7]}", {{50}}, "its input is 50, which does not fill 7×7"},
      {"add", {{8}, {4, 2}}, "are 8 and 4×2"},
      {"multiply", {{8}}, "has only one"},
      {"concat", {{4, 4, 2}, {2, 2, 2}}, "are 4×4×2 and 2×2×2"},
      {"concat", {{4, 4, 2}, {2}}, "are 4×4×2 and 2"},
      {"batch_norm", {{4, 2, 3, 2}}, "its input is 4×2×3×2"},
      {"softmax", {{28, 28, 1}}, "always 1"},
      {"layer_norm", {{28, 28, 1}}, "standardizing one value"},
  }));
  INFO(text);
  try {
    shape_after(text, inputs);
    FAIL("it was accepted");
  } catch (const InputError& error) {
    CHECK_THAT(error.diagnostics().at(0).message, has_text(message));
    CHECK_FALSE(error.diagnostics().at(0).hint.empty());
  }
}

}  // namespace
}  // namespace netkiln::test
