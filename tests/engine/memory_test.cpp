#include <fmt/format.h>

#include <cmath>
#include <cstring>

#include "engine/plan.hpp"
#include "gradient_keeper.hpp"
#include "judge/baseline.hpp"
#include "random_graph.hpp"
#include "support/catch.hpp"
#include "support/threads.hpp"
#include "train/batching.hpp"

namespace netkiln::test {
namespace {

/// Tokens in rows of 1 to 12 steps. Each step has the next token as its class, but for every fifth.
class TokenRows : public Split {
 public:
  static constexpr Index most = 12;

  explicit TokenRows(Index vocabulary) : vocabulary_(vocabulary) {}

  Index rows() const override { return 40; }
  void gather_input(Index /*input*/, std::span<const Index> chosen, Tensor values) const override {
    for (Index i = 0; i < values.size(); ++i) {
      values[i] = token(chosen[i / most], i % most);
    }
  }
  void gather_lengths(Index /*input*/, std::span<const Index> chosen,
                      std::span<Index> lengths) const override {
    std::ranges::transform(chosen, lengths.begin(), [](Index row) { return 1 + row * 7 % most; });
  }
  void gather_target(Index /*head*/, std::span<const Index> chosen, Tensor values) const override {
    for (Index i = 0; i < values.size(); ++i) {
      const Index row = chosen[i / most];
      values[i] = (row + i % most) % 5 == 0 ? NAN : token(row, i % most + 1);
    }
  }
  bool has_gaps(Index /*head*/) const override { return true; }
  bool has_weights() const override { return true; }
  void gather_weights(std::span<const Index> chosen, std::span<float> weights) const override {
    std::ranges::transform(chosen, weights.begin(), [](Index row) { return 1.0F + row % 3; });
  }

 private:
  float token(Index row, Index step) const {
    return static_cast<float>(Random(row, "tokens").below(vocabulary_, step));
  }

  Index vocabulary_;
};

class TokenRowEncoder : public Encoder {
 public:
  explicit TokenRowEncoder(Index vocabulary)
      : Encoder({.kind = Column::Kind::array}), vocabulary_(vocabulary) {}

  Shape shape() const override { return {TokenRows::most}; }
  Index vocabulary() const override { return vocabulary_; }
  bool is_uneven() const override { return true; }
  std::string describe() const override { return {}; }
  ColumnGather bind(const Column& /*cells*/) const override { return {}; }
  void review(const Column& /*cells*/, Index /*count*/, Index /*first_row*/,
              Surprises& /*found*/) const override {}
  std::string explain(const Surprises& /*found*/) const override { return {}; }
  void save(nlohmann::json& /*json*/) const override {}

 private:
  Index vocabulary_;
};

/// `head` is the last layer, and may share `tokens`.
Setup language_model(Index vocabulary, const std::string& head, const std::string& training = "") {
  PreparedData data;
  data.encoding.add(std::make_shared<TokenRowEncoder>(vocabulary));
  data.encoding.targets.push_back(
      {.columns = {""},
       .targets = {TargetKind::classes, 1, std::vector<std::string>(vocabulary)},
       .shape = {TokenRows::most}});
  for (const char* name : {"train", "validation"}) {
    data.splits.emplace_back(name, std::make_shared<TokenRows>(vocabulary));
  }
  return set_up(experiment_of(fmt::format(R"(
modules:
  inner: {{layers: [layer_norm, {{type: linear, units: {0}}}]}}
  written: {{parameters: {{weight: {{shape: [8, {0}], init: normal}}}}, forward: x @ weight}}
model:
  layers:
    - {{type: embedding, name: tokens, size: 8}}
    - {{type: block, residual: true, layers: [{{type: attention, heads: 2, causal: true}}, dropout]}}
    - {1}
loss: {{type: softmax_cross_entropy, label_smoothing: 0.1}}
metrics: [perplexity, {{type: top_k_accuracy, k: 40}}]
optimizer: {{type: sgd, learning_rate: 0.1}}
training: {{epochs: 1, batch_size: 30, {2}}})",
                                          vocabulary, head, training)),
                data);
}

/// The losses of the first batch, and then all its gradients.
std::vector<float> losses_and_gradients(const Setup& setup, const Batching& batching) {
  GradientKeeper keeper;
  keeper.in_pieces = true;
  Plan plan(setup.network.model, setup.batch_rows, 0, UpdateRule{{&keeper}}, nullptr, nullptr,
            batching);
  RowOrder order(setup);
  SplitFeed feed(setup.network, setup.batch_rows);
  const std::vector<double> rates{0};
  // Whatever a batch leaves behind must not reach the next.
  for (const Index step : {1, 0}) {
    const std::span<const Index> rows = order.at(step);
    feed.choose(setup.data.train(), rows, true);
    plan.run({std::ssize(rows), feed, true, step, rates});
  }
  std::vector<float> all;
  for (Index head = 0; head < std::ssize(setup.network.heads); ++head) {
    all.push_back(static_cast<float>(plan.score(head) / feed.targets(head).weight));
  }
  for (const NamedTensor& gradient : plan.optimizer_state()) {
    all.insert(all.end(), gradient.values.begin(), gradient.values.end());
  }
  return all;
}

void check_alike(const std::vector<float>& found, const std::vector<float>& expected) {
  REQUIRE(found.size() == expected.size());
  Index wrong = 0;
  for (std::size_t i = 0; i < found.size(); ++i) {
    wrong += std::abs(found[i] - expected[i]) <= 3e-6 + 1e-4 * std::abs(expected[i]) ? 0 : 1;
  }
  CHECK(wrong == 0);
}

Model model_of_layers(const std::string& layers, const Shape& input) {
  const Experiment experiment =
      experiment_of("model: {layers: [" + layers + "]}\nloss: mse\noptimizer: sgd");
  return Model({experiment.model.layers, {{"input", input}}, {{.values = 3}}});
}

double training_bytes(const Model& model, Index rows, const Batching& batching = {}) {
  const GradientKeeper keeper;
  return Plan::bytes(model, rows, UpdateRule{{&keeper}}, batching);
}

TEST_CASE("saving memory leaves a random graph's gradients as they are") {
  const Index seed = GENERATE(range(100, 130));
  const RandomGraph graph = random_graph(seed, false);
  INFO("seed " << seed << ", input " << graph.input.text() << '\n' << graph.model);
  const Setup setup = set_up(
      experiment_of(graph.model + "optimizer: sgd\ntraining: {batch_size: 23}"), graph.data(30));
  const std::vector<float> whole = losses_and_gradients(setup, {});
  // Early updates, shared places and recomputing change no bit.
  CHECK((losses_and_gradients(setup, {.micro_rows = 23, .budget = 1}) == whole));
  const std::vector<float> cut = losses_and_gradients(setup, {.micro_rows = 5, .budget = 1});
  if (Partition(setup.network.model, 23, true).mixes_rows) {
    CHECK((cut == whole));
  } else {
    check_alike(cut, whole);
  }
}

TEST_CASE("accumulated gradients of uneven rows have the mean of one large batch") {
  const Setup setup = language_model(50, "{type: linear, units: auto, shares: tokens}");
  const std::vector<float> whole = losses_and_gradients(setup, {});
  for (const Index rows : {1, 4, 29}) {
    check_alike(losses_and_gradients(setup, {.micro_rows = rows}), whole);
  }
  const Batching by_lengths{.budget = 1};
  const Partition partition(setup.network.model, 30, true, by_lengths);
  CHECK(partition.micro_batch.rows > partition.micro_batch.longest_rows);
  check_alike(losses_and_gradients(setup, by_lengths), whole);
}

TEST_CASE("a chunked head has the loss and the gradients of a whole one") {
  const std::string head =
      GENERATE("{type: linear, units: auto, shares: tokens}",
               "{type: linear, units: auto, trainable: false}", "inner", "written");
  INFO(head);
  const Setup setup = language_model(1100, head);
  REQUIRE(can_chunk(setup.network.model, 0));
  const std::vector<float> whole = losses_and_gradients(setup, {});
  check_alike(losses_and_gradients(setup, {30, 0, 1}), whole);
  check_alike(losses_and_gradients(setup, {7, 0}), whole);
}

TEST_CASE("a chunked dense layer has them too") {
  const Setup setup = set_up(experiment_of(R"(
model: {layers: [{type: dense, units: 8}, batch_norm, {type: dense, units: auto}]}
loss: softmax_cross_entropy
optimizer: sgd
training: {batch_size: 300})"),
                             noise_data({5}, 70, 310));
  check_alike(losses_and_gradients(setup, {300, 0, 1}), losses_and_gradients(setup, {}));
}

TEST_CASE("a large vocabulary's figures and baseline do not depend on chunks or threads") {
  const auto figures = [](const std::string& head, bool is_chunked, int threads) {
    use_threads(threads);
    Setup setup = language_model(8200, head, "micro_batch: 16, clip_norm: 0.1");
    setup.network.heads[0].target.shifts = "input";
    REQUIRE((training_batching(setup).chunked_output == 0) == is_chunked);
    REQUIRE((measuring_batching(setup.network).chunked_output == 0) == is_chunked);
    Training training(setup);
    std::vector<Record> records = train_fully(training);
    const Split& held_out = *setup.data.find("validation");
    Baseline baseline(setup.network, setup.data.train(), held_out);
    Evaluator(setup.network).measure(held_out, [&](const Answers& batch) { baseline.add(batch); });
    records.push_back({.values = baseline.take().values});
    std::vector<float> all{baseline.has_learned(0, true) ? 1.0F : 0.0F};
    for (const Record& record : records) {
      for (const auto& figure : record.values) {
        all.push_back(static_cast<float>(figure.second));
      }
    }
    use_threads(available_threads());
    return all;
  };
  const std::string head = "{type: linear, name: head, units: auto, shares: tokens}";
  const std::vector<float> chunked = figures(head, true, 1);
  CHECK(figures(head, true, 3) == chunked);
  check_alike(chunked, figures(head + "\n    - {type: dropout, rate: 0}", false, 1));
}

TEST_CASE("a head's memory does not grow with its positions") {
  const Model model =
      model_of_layers("{type: linear, units: 16}, {type: linear, units: 50000}", {1024, 16});
  CHECK(training_bytes(model, 8, {.chunked_output = 0}) < 1024.0 * 50'000 * 4 / 2);
}

TEST_CASE("micro-batches bound the memory of a batch of any size") {
  const Model model = model_of_layers(
      "{type: block, repeat: 12, layers: [{type: linear, units: 512, activation: gelu}]}, "
      "global_avg_pool1d",
      {128, 512});
  CHECK(training_bytes(model, 4096) < 4e8);
  CHECK(training_bytes(model, 4096, {.micro_rows = 4096}) > 2e10);
}

TEST_CASE("where rows mix, recomputing saves memory") {
  const Model model = model_of_layers(
      "{type: block, repeat: 36, layers: [{type: conv2d, filters: 32, kernel: 3, padding: same}, "
      "batch_norm, relu]}, global_avg_pool2d",
      {64, 64, 32});
  const double plain = 36.0 * 2 * 64 * 64 * 32 * 4 * 64;
  CHECK(training_bytes(model, 64, {.budget = 1e12}) > plain);
  CHECK(training_bytes(model, 64) < 0.6 * plain);
  CHECK(training_bytes(model, 64, {.micro_rows = 8}) < 0.3 * plain);
}

TEST_CASE("no value is kept that nothing learns from") {
  const Model model = model_of_layers(
      "{type: linear, name: a, units: 8}, {type: linear, name: b, units: 8, trainable: false}, "
      "{type: formula, forward: a + 2 * b, inputs: [a, b]}, {type: linear, units: 8}",
      {4, 8});
  CHECK(Partition(model, 4, true).is_kept == std::vector{true, false, false, true, false});
}

TEST_CASE("shards have no gradients of a large convolution's weights") {
  const Model model = model_of_layers(
      "{type: block, repeat: 4, layers: [{type: conv2d, filters: 512, kernel: 3, padding: same}]}",
      {7, 7, 512});
  CHECK(Partition(model, 64, true).shards >= 16);
  CHECK(training_bytes(model, 64) < 5 * model.weight_bytes());
}

TEST_CASE("a large model is evaluated on many rows and shards at once") {
  const Model model = model_of_layers(
      "{type: conv2d, filters: 64, kernel: 3}, {type: conv2d, filters: 64, kernel: 3}, "
      "global_avg_pool2d",
      {224, 224, 3});
  CHECK(Partition(model, evaluation_rows(model), false).shards >= 16);
}

}  // namespace
}  // namespace netkiln::test
