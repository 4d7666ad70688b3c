#include "layers/cases.hpp"
#include "support/catch.hpp"

namespace netkiln::test {
namespace {

void require_passed(const ProbeReport& report) {
  CAPTURE(report.refused, report.findings);
  CHECK(report.findings.empty());
  CHECK_FALSE(report.checked.empty());
}

TEST_CASE("every layer's gradients match finite differences, and its promises hold") {
  for (const auto& [name, layer] : every_layer()) {
    INFO(name);
    require_passed(probe_layer(layer));
  }
}

/// Reads ten values as a category, a number with three bins, a category and two more numbers.
struct EmbeddedTable : Layer {
  std::shared_ptr<Layer> layer = choose<Layer>("{type: number_embedding, waves: 2}").make();

  static void describe(Spec<EmbeddedTable>& /*spec*/) {}

  Shape setup(LayerSetup& setup) override {
    setup.numbers = {{1, 3}, {6, 0}, {7, 1}};
    return layer->setup(setup);
  }
  void forward(const Pass& pass) const override { layer->forward(pass); }
  void backward(const Pass& pass) const override { layer->backward(pass); }
};

TEST_CASE("an embedding of a table's numbers and bins has the right gradients") {
  Registry registry;
  add_builtins(registry);
  registry.add<EmbeddedTable>("embedded_table");
  require_passed(probe_layer({yaml("{type: embedded_table}"), registry}, {.inputs = {{{10}}}}));
}

TEST_CASE("every loss's gradient matches finite differences") {
  const std::vector<std::string> unusual{
      "{type: softmax_cross_entropy, label_smoothing: 0.2}",
      "{type: softmax_cross_entropy, label_smoothing: 0.1, class_weights: [1, 3, 0.5]}",
      "{type: huber, delta: 0.3}"};
  for (const auto& [name, loss] : every_case<Loss>(unusual, {"formula"})) {
    INFO(name);
    require_passed(probe_loss(loss));
  }
}

TEST_CASE("layers of a real size pass the quick check") {
  const auto [text, input] = GENERATE(table<std::string, Shape>({
      {"{type: dense, units: 625}", {784}},
      {"{type: conv2d, filters: 64, kernel: 5, padding: 2}", {14, 14, 32}},
      {"{type: conv2d, filters: 32, kernel: 5, padding: 2}", {28, 28, 1}},
      {"{type: conv2d, filters: 2, kernel: 9, padding: 4}", {28, 28, 3}},
      {"{type: conv2d, filters: 2, kernel: 9}", {28, 28, 3}},
      {"{type: conv_transpose2d, filters: 32, kernel: 4, stride: 2, padding: 1}", {7, 7, 64}},
      {"{type: group_norm, groups: 8}", {14, 14, 32}},
      {"{type: group_norm, groups: 3}", {3, 3, 300}},
      {"{type: attention, heads: 2, causal: true, dropout: 0.1}", {75, 80}},
      {"{type: attention, heads: 2}", {75, 12}},
      {"{type: conv1d, filters: 70, kernel: 3, padding: 'causal'}", {150, 20}},
      {"{type: linear, units: 200}", {3, 90}},
      {"{type: member_linear, units: 200}", {3, 90}},
      {"batch_norm", {28, 28, 16}},
      {"layer_norm", {512}},
      {"softmax", {1000}},
      {"global_avg_pool2d", {32, 32, 16}},
      {"{type: max_pool2d, kernel: 2}", {28, 28, 32}},
  }));
  INFO(text);
  require_passed(probe_layer(choose<Layer>(text), {.inputs = {{input}}, .quick = true}));
}

}  // namespace
}  // namespace netkiln::test
