#include <fmt/format.h>

#include "engine/continuation.hpp"
#include "sequences/uneven_data.hpp"
#include "support/catch.hpp"
#include "support/threads.hpp"

namespace netkiln::test {
namespace {

/// Layers on tokens, for a class of each step if the model is causal, and otherwise of each row.
std::string random_layers(Index seed, bool is_causal) {
  Index draws = 0;
  const auto pick = [&](Index count) { return Random(seed, "layers").below(count, draws++); };
  const auto one_of = [&](const std::vector<std::string>& texts) {
    return texts[pick(std::ssize(texts))];
  };
  std::string text = "{type: embedding, size: 12}";
  for (Index count = 3 + pick(4); count > 0; --count) {
    const Index units = 12 * (1 + pick(pick(3) == 0 ? 12 : 2));
    const bool looks_back = is_causal || pick(2) == 0;
    std::string layer = one_of({
        fmt::format("{{type: linear, units: {}, activation: gelu}}", units),
        fmt::format("{{type: {}, units: {}, bidirectional: {}}}", one_of({"lstm", "gru"}), units,
                    !looks_back),
        fmt::format("{{type: attention, heads: {}, causal: {}, rotary: {}, dropout: 0.1}}",
                    1 + pick(3), looks_back, pick(2) == 0),
        fmt::format("{{type: conv1d, filters: {}, kernel: {}, dilation: {}, padding: {}}}", units,
                    1 + pick(4), 1 + pick(2), looks_back ? "causal" : "same"),
        one_of({"layer_norm", "rms_norm", "batch_norm", "{type: dropout, rate: 0.1}"}),
    });
    if (pick(2) == 0) {
      layer = fmt::format("{{type: block, residual: true, trainable: {}, layers: [{}]}}",
                          pick(5) > 0, layer);
    } else if (!is_causal && count % 3 == 0) {
      layer +=
          one_of({", {type: max_pool1d, kernel: 2}", ", {type: avg_pool1d, kernel: 3, stride: 2}",
                  ", {type: conv1d, filters: 12, kernel: 3}"});
    }
    text += ", " + layer;
  }
  if (!is_causal) {
    text += one_of({", global_avg_pool1d", ", global_max_pool1d",
                    ", {type: gru, units: 5, output: last, bidirectional: true}"});
  }
  return text + ", {type: linear, units: auto}";
}

UnevenData tokens(bool is_causal, Index most = 41) {
  return {.most = most, .longest = 41, .vocabulary = 13, .has_step_targets = is_causal};
}

TEST_CASE("in a random model, a row gives the same alone as among others") {
  const Index seed = GENERATE(range(0, 16));
  const std::string layers = random_layers(seed, seed % 2 == 0);
  INFO(layers);
  const Setup setup = set_up(classifier(layers), tokens(seed % 2 == 0).prepare());
  const std::vector<Index> rows{3, 1, 0, 9, 4, 20, 11};
  std::vector<float> alone;
  for (const Index row : rows) {
    std::ranges::copy(outputs_of(setup, {row}), std::back_inserter(alone));
  }
  check_close(outputs_of(setup, rows), alone);
}

TEST_CASE(
    "a random model trains to the same bits at any thread count, and alike with more padding") {
  const Index seed = GENERATE(range(20, 32));
  const std::string layers = random_layers(seed, seed % 2 == 0);
  INFO(layers);
  const auto weights_at = [&](int threads, Index most) {
    use_threads(threads);
    return trained_weights(layers, tokens(seed % 2 == 0, most));
  };
  const std::vector<float> alone = weights_at(1, 41);
  CHECK((weights_at(3, 41) == alone));
  CHECK((weights_at(8, 41) == alone));
  check_close(weights_at(available_threads(), 300), alone);
}

TEST_CASE("a random causal model goes on from what it has kept as if it ran the whole sequence") {
  const Index seed = GENERATE(range(40, 52));
  const std::string layers =
      "{type: embedding, size: 12}, position_embedding" +
      random_layers(seed, true).substr(sizeof "{type: embedding, size: 12}" - 1);
  INFO(layers);
  UnevenData data = tokens(true);
  data.lengths_vary = data.is_uneven = false;
  const Setup setup = set_up(classifier(layers), data.prepare());
  const Index row = 0;
  std::vector<float> indices(data.most);
  setup.data.train().gather_input(0, {&row, 1}, {indices.data(), 1, data.most});
  const std::vector<float> whole = outputs_of(setup, {row});
  Continuation continuation(setup.network.model, 0);
  std::vector<float> found;
  std::vector<float> expected;
  // It starts again where the sequence gets shorter.
  for (const Index steps : {5, 6, 7, 10, 11, 3, 35, 36, 37, 41}) {
    std::ranges::copy(continuation.after(std::span(indices).first(steps)),
                      std::back_inserter(found));
    std::copy_n(&whole[(steps - 1) * 3], 3, std::back_inserter(expected));
  }
  check_close(found, expected);
}

}  // namespace
}  // namespace netkiln::test
