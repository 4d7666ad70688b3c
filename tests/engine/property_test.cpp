#include <cmath>
#include <cstring>

#include "engine/plan.hpp"
#include "gradient_keeper.hpp"
#include "random_graph.hpp"
#include "support/catch.hpp"
#include "support/threads.hpp"
#include "support/trained.hpp"
#include "train/row_order.hpp"

using namespace netkiln;
using namespace netkiln::test;

namespace {

/// The loss's slope along `direction`, by a central difference with its leading error removed.
double measured_slope(const std::function<double()>& loss, std::span<float> weights,
                      const std::vector<float>& direction, float step) {
  const std::vector<float> original(weights.begin(), weights.end());
  const auto loss_at = [&](float distance) {
    for (std::size_t i = 0; i < weights.size(); ++i) {
      weights[i] = original[i] + distance * direction[i];
    }
    return loss();
  };
  const double near = (loss_at(step) - loss_at(-step)) / (2 * step);
  const double far = (loss_at(2 * step) - loss_at(-2 * step)) / (4 * step);
  std::ranges::copy(original, weights.begin());
  return (4 * near - far) / 3;
}

}  // namespace

TEST_CASE("a random graph's gradients match finite differences") {
  const Index seed = GENERATE(range(0, 30));
  const RandomGraph graph = random_graph(seed, true);
  INFO("seed " << seed << ", input " << graph.input.text() << '\n' << graph.model);
  const Setup setup = set_up(
      experiment_of(graph.model + "optimizer: sgd\ntraining: {batch_size: 13}"), graph.data(24));
  GradientKeeper keeper;
  keeper.in_pieces = seed % 2 == 0;
  Plan plan(setup.network.model, setup.batch_rows, seed, UpdateRule{{&keeper}});
  RowOrder order(setup);
  SplitFeed feed(setup.network, setup.batch_rows);
  // The second batch is a short one.
  const std::span<const Index> rows = order.at(seed % 3 == 0 ? 1 : 0);
  feed.choose(setup.data.train(), rows, true);
  const std::vector<double> rates{0};
  const Batch batch{std::ssize(rows), feed, true, 0, rates};
  const auto loss = [&] {
    plan.run(batch);
    double sum = 0;
    for (Index head = 0; head < std::ssize(setup.network.heads); ++head) {
      sum += setup.network.heads[head].weight * plan.score(head) / feed.targets(head).weight;
    }
    return sum;
  };
  const std::vector<NamedTensor> weights = setup.network.model.tensors();
  for (const NamedTensor& gradient : plan.optimizer_state()) {
    plan.run(batch);
    // Half along the gradient, so that the slope is large, and half at random, so that a part that
    // is missing from the gradient shows.
    std::vector<float> direction(gradient.values.size());
    Random(seed, "direction").fill_normal(0, direction);
    double norm = 1e-6;
    for (const float value : gradient.values) {
      norm += value * value;
    }
    double expected = 0;
    for (std::size_t i = 0; i < direction.size(); ++i) {
      direction[i] = static_cast<float>(direction[i] / std::sqrt(direction.size()) +
                                        gradient.values[i] / std::sqrt(norm));
      expected += direction[i] * gradient.values[i];
    }
    const auto tensor = std::ranges::find_if(weights, [&](const NamedTensor& each) {
      return gradient.name == "optimizer/0/" + each.name;
    });
    INFO(tensor->name);
    // A long step errs where the loss bends, and a short one by rounding; one of these suits.
    double error = INFINITY;
    for (const float step : {0.03F, 0.008F, 0.002F, 0.0005F}) {
      error = std::min(error,
                       std::abs(measured_slope(loss, tensor->values, direction, step) - expected));
    }
    CHECK(error <= 0.01 * std::abs(expected) + 3e-4);
  }
}

TEST_CASE("a random graph trains to the same bits at any thread count") {
  const Index seed = GENERATE(range(100, 116));
  const RandomGraph graph = random_graph(seed, false);
  INFO("seed " << seed << ", input " << graph.input.text() << '\n' << graph.model);
  const bool can_move =
      graph.mask.rank() == 0 || graph.mask == Shape{graph.input[0], graph.input[1]};
  const Experiment experiment = experiment_of(graph.model + R"(
optimizer: {type: adamw, groups: [{match: "*.bias", learning_rate: 0.01, weight_decay: 0}]}
schedule: cosine
training:
  epochs: 2
  batch_size: 48
  augment: [random_erase, gaussian_noise)" + (can_move ? ", random_flip, random_crop]" : "]") +
                                              (seed % 2 == 0 ? "\n  clip_norm: 0.5" : ""));
  const auto result_at = [&](int threads) {
    use_threads(threads);
    Setup setup = set_up(experiment, graph.data(70, 20));
    Training training(setup);
    std::vector<double> result;
    for (const Record& record : train_fully(training)) {
      for (const auto& value : record.values) {
        result.push_back(value.second);
      }
    }
    std::ranges::copy(all_weights(setup.network.model), std::back_inserter(result));
    return result;
  };
  const std::vector<double> alone = result_at(1);
  for (const int threads : {2, 3, 8}) {
    INFO(threads << " threads");
    CHECK(std::memcmp(result_at(threads).data(), alone.data(), alone.size() * sizeof(double)) == 0);
  }
  use_threads(available_threads());
}

TEST_CASE("the random graphs cover every way to cut a batch") {
  int sharded = 0;
  int sliced_both_ways = 0;
  std::string text;
  for (Index seed = 100; seed < 116; ++seed) {
    const RandomGraph graph = random_graph(seed, false);
    const Network network =
        assemble_network(experiment_of(graph.model + "optimizer: sgd"), graph.data(1).encoding);
    const Partition partition(network.model, 48, true);
    for (const Parameter& parameter : network.model.parameters()) {
      const Node& node = network.model.nodes()[parameter.uses[0].node];
      if (parameter.uses.size() > 1) {
        text +=
            "shared " + (partition.tiled(parameter.uses[0].node) ? "tiles" : node.choice.type());
      }
    }
    sharded += partition.shards > 1 ? 1 : 0;
    sliced_both_ways += std::ranges::any_of(partition.slicings,
                                            [](const Slicing& each) {
                                              return each.forward > 0 && each.backward > 0;
                                            })
                            ? 1
                            : 0;
    text += graph.model;
  }
  CHECK(sharded >= 8);
  CHECK(sliced_both_ways >= 2);
  for (const char* type : {"dropout", "batch_norm", "block", "concat", "multiply", "max_pool2d",
                           "conv_transpose2d", "upsample2d", "group_norm", "amount", "mask",
                           "shared tiles", "shared batch_norm", "shared conv"}) {
    CHECK_THAT(text, has_text(type));
  }
}

TEST_CASE("batch normalization uses the whole batch's statistics, however it is sharded") {
  const Index rows = GENERATE(4, 100, 999);
  Setup setup = set_up(experiment_of(R"(
model: {layers: [{type: batch_norm, name: norm, momentum: 1}, {type: dense, units: 300}, {type: dense, units: 1}]}
loss: mse
optimizer: sgd
training: {steps: 1, batch_size: all})"),
                       noise_data({100}, 0, rows));
  CHECK((Partition(setup.network.model, rows, true).shards > 1) == (rows > 4));
  Training training(setup);
  train_fully(training);

  double sum = 0;
  double squares = 0;
  for (Index row = 0; row < rows; ++row) {
    std::vector<float> values(100);
    setup.data.train().gather_input(0, {&row, 1}, {values.data(), 1, 100});
    sum += values[7];
    squares += values[7] * values[7];
  }
  const auto count = static_cast<double>(rows);
  const std::vector<NamedTensor> tensors = setup.network.model.tensors();
  CHECK(std::ranges::find(tensors, "norm.running_mean", &NamedTensor::name)->values[7] ==
        Approx(sum / count));
  CHECK(std::ranges::find(tensors, "norm.running_var", &NamedTensor::name)->values[7] ==
        Approx((squares - sum * sum / count) / (count - 1)));
}
