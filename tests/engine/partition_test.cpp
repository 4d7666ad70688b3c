#include <netkiln/random.hpp>

#include "engine/shard_tree.hpp"
#include "support/catch.hpp"
#include "support/trained.hpp"

namespace netkiln::test {
namespace {

Partition partition_of(const std::string& layers, const Shape& input, Index rows) {
  const Experiment experiment =
      experiment_of("model: {layers: [" + layers + "]}\nloss: mse\noptimizer: sgd");
  const Model model({experiment.model.layers, {{"input", input}}, {{.values = 3}}});
  return {model, rows, true};
}

TEST_CASE("a large enough model and batch give 64 tasks a stage") {
  const std::string deep =
      "{type: block, repeat: 16, layers: [{type: conv2d, filters: 16, kernel: 3, padding: same}]}";
  CHECK(partition_of(deep, {32, 32, 16}, 128).shards == 16);
  CHECK(partition_of(deep, {32, 32, 16}, 512).shards == 64);
  CHECK(partition_of(deep, {32, 32, 16}, 100'000).shards == 64);
  CHECK(partition_of(deep, {128, 128, 16}, 128).shards == 64);
  CHECK(partition_of(deep, {256, 256, 16}, 64).shards == 32);

  const Partition wide =
      partition_of("{type: dense, units: 4096}, {type: dense, units: 4096}", {4096}, 1024);
  CHECK(wide.shards == 64);
  CHECK(wide.slicings.back().forward == 64);
  CHECK(wide.slicings.back().backward == 64);
  CHECK(wide.slicings.back().tiles.size() >= 64);
}

TEST_CASE("shards are added in pairs, and those sums in pairs") {
  const int shards = GENERATE(1, 2, 3, 5, 6, 13, 16, 33, 63, 64);
  constexpr Index size = 1100;
  std::vector<std::vector<float>> level(shards, std::vector<float>(size));
  for (int shard = 0; shard < shards; ++shard) {
    Random(shard, "shard").fill_normal(0, level[shard]);
  }
  std::vector<float> total(size);
  add_shards(
      shards, [&](int shard) { return level[shard].data(); }, std::span(total));

  for (int gap = 1; gap < shards; gap *= 2) {
    for (int left = 0; left + gap < shards; left += 2 * gap) {
      std::ranges::transform(level[left], level[left + gap], level[left].begin(), std::plus());
    }
  }
  CHECK((total == level[0]));
}

TEST_CASE("a gradient is sparse where it comes from max pooling through layers that keep zeros") {
  const auto is_sparse = [](const std::string& after) -> bool {
    return partition_of("{type: conv2d, name: c, filters: 4, kernel: 1}, " + after, {8, 8, 1}, 4)
        .sparse_gradient[1];
  };
  const std::string pool = "{type: max_pool2d, name: p, kernel: 2}";
  CHECK(is_sparse(pool));
  CHECK(is_sparse("relu, dropout, tanh, gelu, " + pool));
  CHECK_FALSE(is_sparse("relu"));
  CHECK_FALSE(is_sparse("batch_norm, " + pool));
  CHECK_FALSE(is_sparse("{type: max_pool2d, kernel: 3, stride: 1}"));
  CHECK_FALSE(is_sparse(pool + ", {type: avg_pool2d, name: q, kernel: 2, inputs: [c]}, "
                               "{type: add, inputs: [p, q]}"));
}

}  // namespace
}  // namespace netkiln::test
