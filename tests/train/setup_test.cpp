#include "support/catch.hpp"
#include "support/scratch.hpp"
#include "support/trained.hpp"

using namespace netkiln;
using namespace netkiln::test;

namespace {

Setup setup_of(const std::string& model, const std::string& rest = "loss: softmax_cross_entropy",
               Index classes = 10) {
  return set_up(experiment_of("model: {" + model + "}\noptimizer: sgd\n" + rest),
                noise_data({2}, classes, 20));
}

std::string warnings_of(const Setup& setup) {
  std::string text;
  for (const Diagnostic& warning : setup.warnings) {
    text += warning.text();
  }
  return text;
}

const std::string fitting = "layers: [{type: dense, units: auto}]";

}  // namespace

TEST_CASE("outputs that do not fit the targets are refused with both shapes") {
  CHECK_THROWS_WITH(setup_of("layers: [{type: dense, units: 9}]"),
                    has_text("N×9") && has_text("N×10") && has_text("10 classes"));
  CHECK_THROWS_WITH(setup_of("layers: [{type: dense, units: 3}]", "loss: mse", 0),
                    has_text("N×3") && has_text("N×1"));
}

TEST_CASE("a frozen layer is called untrained only if nothing trains its weights") {
  const auto warnings_with = [](const std::string& frozen) {
    return warnings_of(setup_of("layers: [{type: dense, name: a, units: 2}, {type: dense, " +
                                frozen + ", trainable: false}, {type: dense, units: auto}]"));
  };
  CHECK_THAT(warnings_with("units: 2"), has_text("untrained"));
  CHECK(warnings_with("shares: a").empty());
}

TEST_CASE("an activation that the loss applies itself is refused") {
  CHECK_THROWS_WITH(setup_of("layers: [{type: dense, units: 10}, softmax, dropout]"),
                    has_text("applied twice"));
  CHECK_THROWS_WITH(setup_of("layers: [{type: dense, units: 10}, softmax]"),
                    has_text("applied twice"));
  CHECK_THROWS_WITH(setup_of("layers: [{type: dense, units: 10, activation: softmax}, flatten]"),
                    has_text("applied twice"));
  CHECK_THROWS_WITH(setup_of("layers: [{type: dense, units: 1, activation: sigmoid}]",
                             "loss: sigmoid_cross_entropy", 2),
                    has_text("applied twice"));
}

TEST_CASE("a ReLU on the logits is warned of") {
  CHECK_THAT(warnings_of(setup_of("layers: [{type: dense, units: 10, activation: relu}]")),
             has_text("ReLU on the logits"));
  CHECK(warnings_of(setup_of(fitting)).empty());
}

TEST_CASE("what trains but is seldom meant gets one warning") {
  const std::string normalized = "layers: [batch_norm, {type: dense, units: auto}]";
  const std::string frozen = "{type: dense, units: 2, trainable: false}, ";
  const auto [model, rest, message] = GENERATE_COPY(table<std::string, std::string, std::string>({
      {"layers: [{type: dense, units: 10}, sigmoid]", "", "confines them to 0..1"},
      {"layers: [" + frozen + frozen + "{type: dense, units: 10}]", "", "like 1 more"},
      {normalized, "training: {batch_size: 1}", "batches of one row"},
      {fitting, "schedule: {type: cosine, warmup: 11 epochs}", "11 steps and the run only 10"},
      {fitting, "schedule: {type: cosine, min_learning_rate: 1}", "never falls"},
  }));
  const Setup setup = setup_of(model, "loss: hinge\n" + rest);
  CHECK(setup.warnings.size() == 1);
  CHECK_THAT(warnings_of(setup), has_text(message));
}

TEST_CASE("images that seem to have their channels first are warned of") {
  const auto warnings = [](const std::string& inputs, const Shape& row) {
    return warnings_of(set_up(
        experiment_of("loss: hinge\noptimizer: sgd\nmodel: {" + inputs +
                      "layers: [{type: conv2d, filters: 2, kernel: 1}, {type: dense, units: 3}]}"),
        noise_data(row, 3, 6)));
  };
  CHECK_THAT(warnings("", {3, 8, 8}), has_text("channels_first: true"));
  CHECK_THAT(warnings("inputs: {x: [1, 8, 8]}, ", {8, 8, 1}), has_text("write [8, 8, 1]"));
  CHECK(warnings("", {8, 8, 3}).empty());
  CHECK(warnings("", {1, 100, 6}).empty());
}

TEST_CASE("divergence names the optimizer's own rate, not the schedule's") {
  Setup setup = setup_of(fitting,
                         "loss: mse\ntraining: {steps: 100}\n"
                         "schedule: {type: exponential, factor: 10, every: 1 step}",
                         0);
  Training training(setup);
  CHECK_THROWS_WITH(train_fully(training), has_text("optimizer.learning_rate (now 0.001)"));
}

TEST_CASE("a batch larger than the data is one batch, unless drop_last would drop it") {
  CHECK(setup_of(fitting, "loss: hinge\ntraining: {batch_size: 50}").batch_rows == 20);
  CHECK_THROWS_WITH(setup_of(fitting, "loss: hinge\ntraining: {batch_size: 50, drop_last: true}"),
                    has_text("larger than the 20 training rows"));
}

TEST_CASE("a model larger than the memory is refused before it is allocated") {
  const std::string units = GENERATE("1_000_000_000_000", "9223372036854775807");
  CHECK_THROWS_WITH(setup_of("layers: [{type: dense, name: huge, units: " + units +
                             "}, {type: dense, units: 10}]"),
                    has_text("of memory") || has_text("past the limit"));
}

TEST_CASE("what cannot be measured or learned is refused") {
  CHECK_THROWS_WITH(setup_of(fitting, "loss: hinge\ntraining: {early_stopping: {patience: 2}}"),
                    has_text("needs a validation split"));
  CHECK_THROWS_WITH(setup_of(fitting, "loss: hinge\nschedule: {type: plateau, metric: test.loss}"),
                    has_text("test"));
  CHECK_THROWS_WITH(setup_of(fitting, "loss: mse\nmetrics: [accuracy]", 0),
                    has_text("needs classes"));
  CHECK_THROWS_WITH(setup_of("layers: [{type: dense, units: 10, trainable: false}]"),
                    has_text("no trainable parameters"));
}

TEST_CASE("starting weights load by layer name") {
  const Scratch scratch;
  std::vector<float> values{1, 2, 3, 4, 5, 6};
  const std::vector<NamedTensor> saved{{"features.0.weight", {3, 2}, values},
                                       {"old.weight", {6}, values}};
  const std::string file = scratch.write("start.safetensors", encode_safetensors(saved));
  const auto with = [&](const std::string& first, const std::string& second = "") {
    return setup_of("weights: " + file + ", layers: [{type: dense, " + first +
                    "}, {type: dense, name: head, units: 10" + second + "}]");
  };

  Setup setup = with("name: features.0, units: 3, bias: false, trainable: false");
  CHECK_THAT(warnings_of(setup), has_text("start fresh: 'head'") && has_text("'old.weight'"));
  Training training(setup);
  train_fully(training);
  CHECK(std::ranges::equal(setup.network.model.tensors()[0].values, values));

  CHECK_THROWS_WITH(with("name: features.0, units: 4, bias: false"),
                    has_text("as 3×2") && has_text("needs 4×2"));
  CHECK_THROWS_WITH(with("name: features.0, units: 3"), has_text("no tensor 'features.0.bias'"));
  CHECK_THROWS_WITH(with("name: features.0, units: 3, bias: false", ", trainable: false"),
                    has_text("frozen layer 'head'"));
  CHECK_THROWS_WITH(with("name: other, units: 3"), has_text("no tensor in"));
  CHECK_THROWS_WITH(setup_of("weights: ., " + fitting), has_text("add /model.safetensors"));
}
