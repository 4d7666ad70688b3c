#include <cmath>

#include "engine/continuation.hpp"
#include "support/catch.hpp"
#include "support/runs.hpp"
#include "support/threads.hpp"
#include "support/trained.hpp"

namespace netkiln::test {
namespace {

double weight_distance(const std::vector<float>& one, const std::vector<float>& other) {
  double squares = 0;
  for (std::size_t i = 0; i < one.size(); ++i) {
    squares += std::pow(one[i] - other[i], 2);
  }
  return std::sqrt(squares);
}

/// A module's weights may lie either way round.
const std::string int16_modules = R"(
modules:
  both_ways:
    parameters:
      up: {shape: [64, 130], init: {type: normal, stddev: 0.1}}
      down: {shape: [64, 130], init: {type: normal, stddev: 0.1}}
    forward: linear(tanh(x @ up), down)
)";

TEST_CASE("training in int16 stays near f32, with the same bits at any thread count") {
  using Case = std::pair<Shape, std::string>;
  const Case chosen = GENERATE(
      Case{{300}, "{type: dense, units: 270, activation: tanh}, {type: dense, units: 260}"},
      Case{{70}, "{type: dense, units: 128}, {type: dense, units: 64, trainable: false}"},
      Case{{5, 64}, "{type: attention, heads: 2}, {type: linear, units: 130}"},
      Case{{2, 200}, "{type: linear, units: 330}, {type: linear, units: 200}"},
      Case{{4, 64}, "{type: lstm, units: 64, bidirectional: true}, {type: gru, units: 65}"},
      Case{{6, 48},
           "{type: conv1d, filters: 64, kernel: 3}, {type: conv1d, filters: 64, kernel: 2}"},
      Case{{3, 7}, "{type: linear, units: 64}, both_ways"});
  CAPTURE(chosen.second);
  const auto train = [&](const std::string& precision, int threads) {
    use_threads(threads);
    Setup setup =
        set_up(experiment_of(int16_modules + "model: {layers: [" + chosen.second +
                             ", {type: dense, units: auto}]}\nloss: softmax_cross_entropy\n"
                             "optimizer: {type: sgd, learning_rate: 0.05}\n"
                             "training: {epochs: 2, batch_size: 48, precision: " +
                             precision + "}"),
               noise_data(chosen.first, 3, 70));
    const std::vector<float> first = all_weights(setup.network.model);
    Training training(setup);
    train_fully(training);
    return std::pair{first, all_weights(setup.network.model)};
  };
  const auto [first, exact] = train("f32", 1);
  const std::vector<float> rounded = train("int16", 1).second;
  const double drift = weight_distance(rounded, exact) / weight_distance(first, exact);
  CHECK(drift > 1e-5);
  CHECK(drift < 1e-3);
  CHECK((train("int16", 3).second == rounded));
  use_threads(available_threads());
}

TEST_CASE("a run in int16 that overflows ends as diverged") {
  Setup setup = set_up(experiment_of(R"(
model:
  layers: [{type: dense, units: 128, activation: relu}, {type: dense, units: 128}, {type: dense, units: 1}]
loss: mse
optimizer: {type: sgd, learning_rate: 1e6}
training: {epochs: 20, precision: int16}
)"),
                       noise_data({64}, 0, 64));
  Training training(setup);
  CHECK_THROWS_AS(train_fully(training), Divergence);
}

/// Gives a model its one input.
struct GivenRows : Feed {
  ConstTensor rows = {};

  std::span<const Index> lengths(int /*input*/) const override { return {}; }
  void gather(int /*input*/, Index first_row, Tensor values) const override {
    std::copy_n(&rows(first_row, 0), values.size(), values.data);
  }
  double score(int /*output*/, Index /*first_row*/, ConstTensor /*values*/,
               Tensor /*gradient*/) const override {
    return 0;
  }
};

TEST_CASE("in int16, an output depends on no other row and on no later step") {
  constexpr Index rows = 9;
  constexpr Index steps = 70;
  constexpr Index width = steps * 64;
  Experiment experiment = experiment_of(int16_modules + R"(
model:
  layers:
    - {type: attention, heads: 2, causal: true}
    - both_ways
    - {type: lstm, units: 64}
    - {type: linear, units: 300}
loss: mse
optimizer: sgd
training: {arithmetic: portable}
)");
  experiment.model.inputs = {{"x", {steps, 64}}};
  experiment.heads.clear();
  const auto model_in = [&experiment](Precision precision) {
    experiment.inference_precision = precision;
    Network network = assemble_network(experiment, {});
    network.model.allocate(0);
    return network;
  };
  std::vector<float> inputs(rows * width);
  Random(0, "inputs").fill_normal(0, inputs);
  const auto first_output = [&inputs](const Network& network, Index count) {
    GivenRows feed;
    feed.rows = {inputs.data(), count, width};
    Plan plan(network.model, count, 0);
    plan.run({count, feed, false});
    const std::span<const float> row = plan.output(0).row(0);
    return std::vector<float>(row.begin(), row.end());
  };
  const Network network = model_in(Precision::int16);
  const std::vector<float> alone = first_output(network, 1);
  const std::vector<float> exact = first_output(model_in(Precision::f32), 1);
  const double error =
      weight_distance(alone, exact) / weight_distance(exact, std::vector<float>(exact.size()));
  CHECK(error > 1e-5);
  CHECK(error < 1e-3);

  // Huge values in the first row's last step, and in all other rows.
  std::for_each(inputs.begin() + width - 64, inputs.end(), [](float& value) { value *= 1000; });
  const std::vector<float> beside = first_output(network, rows);
  CHECK(std::equal(alone.begin(), alone.end() - 300, beside.begin()));
  CHECK(alone.back() != beside.back());

  Continuation continuation(network.model, 0);
  for (Index step = 1; step <= 3; ++step) {
    CHECK(std::ranges::equal(continuation.after(std::span(inputs).first(step * 64)),
                             std::span(alone).subspan((step - 1) * 300, 300)));
  }
}

TEST_CASE("in int16, batch normalization is folded into a convolution that nothing else reads") {
  Experiment experiment = experiment_of(R"(
model:
  layers:
    - {type: conv2d, filters: 64, kernel: 3, padding: 1}
    - {type: batch_norm, name: after_bias, epsilon: 0.3, activation: relu}
    - {type: conv2d, filters: 128, kernel: 1, bias: false}
    - {type: batch_norm, name: after_pointwise}
    - {type: conv2d, name: watched, filters: 16, kernel: 3, padding: 1, bias: false}
    - {type: batch_norm, name: after_watched}
    - {type: conv2d, name: forked, filters: 16, kernel: 3, padding: 1, groups: 16}
    - {type: batch_norm, name: after_forked}
    - {type: add, inputs: [forked, after_forked]}
    - type: block
      name: after_all
      residual: true
      layers: [{type: conv2d, filters: 8, kernel: 1}, {type: batch_norm, name: norm}]
loss: mse
optimizer: sgd
)");
  experiment.model.inputs = {{"x", {6, 6, 3}}};
  experiment.heads.clear();
  std::vector<float> image(Shape{6, 6, 3}.size());
  Random(0, "inputs").fill_normal(0, image);
  std::vector<std::string> folded;
  const auto output_in = [&](Precision precision) {
    experiment.inference_precision = precision;
    Network network = assemble_network(experiment, {});
    network.model.allocate(0);
    for (const Parameter& parameter : network.model.parameters()) {
      if (parameter.name.starts_with("after_")) {
        Random(0, parameter.name).fill_normal(0, parameter.values);
        std::ranges::for_each(parameter.values, [](float& value) { value = std::abs(value); });
      }
    }
    network.model.watch("watched");
    network.model.fold_batch_norms();
    for (const Node& node : network.model.nodes()) {
      if (node.setup.is_view) {
        folded.push_back(node.name);
      }
    }
    GivenRows feed;
    feed.rows = {image.data(), 1, std::ssize(image)};
    Plan plan(network.model, 1, 0);
    plan.run({1, feed, false});
    const std::span<const float> row = plan.output(0).row(0);
    return std::vector<float>(row.begin(), row.end());
  };
  const std::vector<float> exact = output_in(Precision::f32);
  CHECK(folded.empty());
  CHECK(weight_distance(output_in(Precision::int16), exact) <
        1e-3 * weight_distance(exact, std::vector<float>(exact.size())));
  CHECK(folded == std::vector<std::string>{"after_bias", "after_pointwise", "after_all.0.norm",
                                           "after_all.0.projection_norm"});
}

TEST_CASE("predictions are in f32 unless int16 is asked for, and check says when it would pay") {
  const Scratch scratch;
  write_table_experiment(scratch);
  CHECK_THAT(succeed(scratch, "netkiln check table.yaml").out, !has_text("int16"));
  edit_file(scratch, "table.yaml", "{type: dense, name: hidden, units: 8, activation: tanh}",
            "{type: dense, units: 512, activation: tanh}\n    - {type: dense, units: 512}");
  const std::string large = " table.yaml training.batch_size=48";
  CHECK_THAT(succeed(scratch, "netkiln check" + large).out, has_text("training.precision: int16"));
  CHECK_THAT(succeed(scratch, "netkiln check" + large + " training.precision=int16").out,
             !has_text("training.precision: int16"));
  succeed(scratch, "netkiln run" + large + " training.precision=int16 training.epochs=1 --out run");
  for (const std::string command : {"predict run --input table.csv", "evaluate run --json"}) {
    const std::string usual = succeed(scratch, "netkiln " + command).out;
    CHECK(succeed(scratch, "netkiln " + command + " --precision f32").out == usual);
    CHECK(succeed(scratch, "netkiln " + command + " --precision int16").out != usual);
  }
  const Outcome refused = scratch.netkiln("evaluate run --precision int8");
  CHECK(refused.status == 2);
  CHECK_THAT(refused.err, has_text("'int8'") && has_text("choose f32 or int16"));
}

}  // namespace
}  // namespace netkiln::test
