#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sequences/uneven_data.hpp"
#include "support/catch.hpp"

namespace netkiln::test {
namespace {

Setup next_token_setup(const std::string& layers) {
  PreparedData data =
      UnevenData{
          .vocabulary = 3, .has_step_targets = true, .lengths_vary = false, .is_uneven = false}
          .prepare();
  data.encoding.targets[0].shifts = "input";
  return set_up(
      classifier("{type: embedding, size: 4}, " + layers + ", {type: linear, units: auto}"), data);
}

TEST_CASE("a model of the next token that can see ahead is refused") {
  const auto [layers, remedy] = GENERATE(table<std::string, std::string>({
      {"attention", "set 'causal: true'"},
      {"{type: block, residual: true, layers: [layer_norm, attention]}", "set 'causal: true'"},
      {"{type: conv1d, filters: 3, kernel: 3, padding: same}", "set 'padding: causal'"},
      {"{type: lstm, units: 3, bidirectional: true}", "remove 'bidirectional'"},
      {"{type: max_pool1d, kernel: 3, stride: 1, padding: 1}", "only look back"},
      {"transpose, {type: linear, units: 9}, transpose", "only look back"},
      {"{type: dense, units: 18}, {type: reshape, shape: [9, 2]}", "only look back"},
  }));
  CHECK_THROWS_WITH(next_token_setup(layers), has_text("can see ahead") && has_text(remedy));
}

TEST_CASE("one that only looks back is not") {
  CHECK_NOTHROW(next_token_setup(
      "position_embedding, {type: attention, causal: true}, {type: gru, units: 4}, layer_norm, "
      "{type: conv1d, filters: 4, kernel: 2, padding: causal}, {type: conv1d, filters: 4, kernel: "
      "1}"));
}

TEST_CASE("an array of targets is found to be the inputs shifted") {
  const auto [shift, is_refused] =
      GENERATE(table<Index, bool>({{0, false}, {1, true}, {3, true}, {8, false}}));
  std::vector<std::string> inputs;
  std::vector<std::string> targets;
  for (Index row = 0; row < 20; ++row) {
    std::vector<float> series(16);
    Random(row, "series").fill_normal(0, series);
    inputs.push_back(fmt::format("[{}]", fmt::join(std::span(series).first(8), ", ")));
    targets.push_back(fmt::format("[{}]", fmt::join(std::span(series).subspan(shift, 8), ", ")));
  }
  const Experiment experiment =
      experiment_of(fmt::format("dataset: {{type: inline, inputs: [{}], targets: [{}]}}\n"
                                "model: {{layers: [{{type: dense, units: auto}}]}}\nloss: "
                                "mse\noptimizer: sgd\ntraining: {{steps: 1}}",
                                fmt::join(inputs, ", "), fmt::join(targets, ", ")));
  if (is_refused) {
    CHECK_THROWS_WITH(set_up(experiment, prepare_data(experiment)), has_text("can see ahead"));
  } else {
    CHECK_NOTHROW(set_up(experiment, prepare_data(experiment)));
  }
}

}  // namespace
}  // namespace netkiln::test
