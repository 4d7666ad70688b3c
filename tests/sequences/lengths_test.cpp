#include "sequences/uneven_data.hpp"
#include "support/catch.hpp"
#include "train/evaluation.hpp"

namespace netkiln::test {
namespace {

const std::string every_kind = R"(
  {type: linear, name: a, units: 6, activation: gelu}, {type: dropout, rate: 0.2}, batch_norm,
  {type: layer_norm, name: b}, {type: multiply, name: c, inputs: [a, b]},
  {type: concat, inputs: [c, input]}, softmax, {type: linear, units: auto})";

TEST_CASE("the room that is left for longer rows changes no weight") {
  const bool has_step_targets = GENERATE(false, true);
  const std::string layers = every_kind + (has_step_targets ? "" : ", global_avg_pool1d");
  check_close(trained_weights(layers, {.most = 40, .has_step_targets = has_step_targets}),
              trained_weights(layers, {.has_step_targets = has_step_targets}));
}

TEST_CASE("uneven rows that happen to be equally long train as even ones do") {
  const bool has_step_targets = GENERATE(false, true);
  const std::string layers = every_kind + (has_step_targets ? "" : ", global_avg_pool1d");
  UnevenData data{.has_step_targets = has_step_targets, .lengths_vary = false, .is_uneven = false};
  const std::vector<float> even = trained_weights(layers, data);
  data.is_uneven = true;
  data.most = 12;
  check_close(trained_weights(layers, data), even);
}

TEST_CASE("a mean is of a row's own steps") {
  const UnevenData data{.vocabulary = 7};
  const Setup setup =
      set_up(classifier("{type: embedding, size: 3}, global_avg_pool1d"), data.prepare());
  const std::span<float> table = setup.network.model.tensors()[0].values;
  const std::vector<Index> rows{5, 1, 0, 7};
  std::vector<float> expected(rows.size() * 3);
  for (Index i = 0; i < std::ssize(rows); ++i) {
    std::vector<float> tokens(data.most);
    setup.data.train().gather_input(0, {&rows[i], 1}, {tokens.data(), 1, data.most});
    for (Index at = 0; at < 3 * data.length(rows[i]); ++at) {
      expected[i * 3 + at % 3] += table[static_cast<Index>(tokens[at / 3]) * 3 + at % 3] /
                                  static_cast<float>(data.length(rows[i]));
    }
  }
  check_close(outputs_of(setup, rows), expected);
}

TEST_CASE("a loss and a metric cover every real step once") {
  const UnevenData data{.has_step_targets = true};
  const Setup setup = set_up(classifier("{type: linear, units: auto}"), data.prepare());
  double loss = 0;
  double hits = 0;
  double steps = 0;
  for (Index row = 0; row < data.rows; ++row) {
    const std::vector<float> scores = outputs_of(setup, {row});
    std::vector<float> classes(data.most);
    setup.data.train().gather_target(0, {&row, 1}, {classes.data(), 1, data.most});
    for (Index step = 0; step < data.length(row); ++step, ++steps) {
      const float* own = &scores[step * 3];
      const auto truth = static_cast<Index>(classes[step]);
      loss += std::log(std::exp(own[0]) + std::exp(own[1]) + std::exp(own[2])) - own[truth];
      hits += std::max_element(own, own + 3) == own + truth ? 1 : 0;
    }
    CHECK(std::isnan(scores.back()) == (data.length(row) < data.most));
  }
  const Measurement measured = Evaluator(setup.network).measure(setup.data.train());
  CHECK(measured.values[0].second == Approx(loss / steps));
  CHECK(measured.values[1].second == Approx(hits / steps));
}

TEST_CASE("a model that does not suit its sequences is refused with a remedy") {
  const auto [layers, vocabulary, message] = GENERATE(table<std::string, Index, std::string>({
      {"{type: dense, units: auto}", 0, "'dense' needs rows of one length"},
      {"{type: linear, units: auto}", 0, "no target for each of their steps"},
      {"{type: global_avg_pool1d, name: mean}, {type: concat, inputs: [input, mean]}", 0,
       "differ in their number of steps"},
      {"{type: linear, units: 3}, global_avg_pool1d", 7, "put an embedding"},
      {"{type: embedding, size: 3, count: 6}, global_avg_pool1d", 7, "it takes 6 indices"},
      {"{type: linear, units: 1}, {type: embedding, size: 3}", 0, "it reads indices"},
  }));
  CHECK_THROWS_WITH(set_up(classifier(layers), UnevenData{.vocabulary = vocabulary}.prepare()),
                    has_text(message));
}

TEST_CASE("a large vocabulary needs no memory for each shard") {
  const Setup setup = set_up(classifier("{type: embedding, size: 16}, {type: linear, units: 900}, "
                                        "global_avg_pool1d, {type: dense, units: 3}"),
                             UnevenData{.most = 64, .vocabulary = 100'000}.prepare());
  const Partition partition(setup.network.model, 10, true);
  CHECK(partition.shards > 2);
  CHECK(Workspace::bytes(setup.network.model, partition, 2) <
        2 * setup.network.model.weight_bytes());
}

}  // namespace
}  // namespace netkiln::test
