#include <cmath>
#include <netkiln/convolution.hpp>
#include <netkiln/matmul.hpp>

#include "support/catch.hpp"
#include "support/runs.hpp"
#include "support/threads.hpp"
#include "support/trained.hpp"

namespace netkiln::test {
namespace {

void skip_without_bf16() {
  if (!is_supported(Precision::bf16)) {
    skip("this CPU has no bf16 instructions");
  }
}

/// In bf16, 1 is followed by 1 + 1/128, which is the nearer of the two.
constexpr float between_bf16_numbers = 1 + 3 / 512.0F;
constexpr float nearest_bf16_number = 1 + 1 / 128.0F;

/// The output, the input's gradient and the weights' gradient. Inputs, weights and the output's
/// gradient are each 0 or ±`unit`, so that every sum is exact.
std::vector<std::vector<float>> convolution_results(const Convolution& convolution, Index images,
                                                    float unit) {
  const kernels::ArithmeticScope scope(Arithmetic::native);
  const auto values = [](std::string_view name, Index count, float size) {
    std::vector<float> all(count);
    Random(0, name).fill_uniform(0, all);
    for (float& value : all) {
      value = std::floor(3 * value - 1) * size;
    }
    return all;
  };
  const Index in = convolution.input.size();
  const Index out = convolution.output().size();
  const std::vector<float> x = values("x", images * in, unit);
  const std::vector<float> dy = values("dy", images * out, unit);
  const std::vector<float> weights = values("weights", convolution.weight_shape().size(), unit);
  std::vector<float> y(dy.size());
  std::vector<float> dx(x.size());
  std::vector<float> dw(weights.size());
  const Buffer packed(packed_size(convolution));
  pack_weights(convolution, weights, packed.all());
  convolve(convolution, {x.data(), images, in}, packed.all(),
           values("bias", convolution.filters, 1), {y.data(), images, out});
  convolve_backward(convolution, {dy.data(), images, out}, packed.all(), {dx.data(), images, in});
  add_weight_gradient(convolution, {x.data(), images, in}, {dy.data(), images, out}, dw);
  return {y, dx, dw};
}

TEST_CASE("a product in bf16 rounds both factors to the nearest, and sums in f32") {
  skip_without_bf16();
  const kernels::ArithmeticScope scope(Arithmetic::native);
  constexpr Index side = 65;
  const std::vector<float> values(side * side, between_bf16_numbers);
  const ConstMatrix square{values.data(), side, side, side};
  const bool transposed = GENERATE(false, true);
  const ConstMatrix factor = transposed ? square.transposed() : square;
  std::vector<float> product(values.size());
  matmul(factor, factor, {product.data(), side, side, side}, Precision::bf16);
  CHECK(std::ranges::count(product, side * nearest_bf16_number * nearest_bf16_number) ==
        side * side);
}

TEST_CASE("a convolution in bf16 equals the f32 one of the rounded values") {
  skip_without_bf16();
  const Convolution convolution{
      {14, 14, 32},
      64,
      1,
      {.kernel = {5, 5}, .stride = {2, 2}, .before = {2, 2}, .after = {2, 2}},
      true};
  CHECK((convolution_results(convolution.in(Precision::bf16), 3, between_bf16_numbers) ==
         convolution_results(convolution, 3, nearest_bf16_number)));
}

TEST_CASE("a convolution of any geometry gives the same whole numbers in bf16 as in f32") {
  skip_without_bf16();
  const Index seed = GENERATE(range(0, 120));
  Index draws = 0;
  const auto any = [&](const std::vector<Index>& choices) {
    return choices[Random(seed, "geometry").below(std::ssize(choices), draws++)];
  };
  const Index groups = any({1, 1, 1, 2});
  Window window{{any({1, 1, 2, 3, 5}), any({1, 1, 2, 3, 5})},
                {any({1, 1, 2, 3}), any({1, 1, 2})},
                {any({1, 1, 1, 2}), any({1, 1, 1, 2})}};
  window.before =
      window.after = {any({0, window.kernel.height / 2}), any({0, window.kernel.width / 2})};
  const Shape image{window.span().height + any({0, 1, 4, 9}),
                    window.span().width + any({0, 1, 4, 30}), groups * any({3, 16, 16, 32, 48})};
  const Convolution convolution{image, groups * any({10, 16, 16, 32, 80}), groups, window,
                                any({0, 1}) == 1};
  const Index images = any({1, 2, 5});
  CAPTURE(seed);
  CHECK((convolution_results(convolution.in(Precision::bf16), images, 1) ==
         convolution_results(convolution, images, 1)));
}

TEST_CASE("training in bf16 stays near f32, with the same bits at any thread count") {
  skip_without_bf16();
  const auto train = [](const std::string& precision, int threads) {
    use_threads(threads);
    Setup setup = set_up(experiment_of(R"(
model:
  layers:
    - {type: conv2d, filters: 16, kernel: 3, activation: tanh}
    - {type: conv2d, filters: 32, kernel: 3, activation: tanh}
    - {type: dense, units: 200, activation: tanh}
    - {type: dense, units: auto}
loss: softmax_cross_entropy
optimizer: {type: sgd, learning_rate: 0.2}
training: {epochs: 4, batch_size: 48, precision: )" +
                                       precision + "}"),
                         noise_data({9, 9, 3}, 3, 70));
    const std::vector<float> first = all_weights(setup.network.model);
    Training training(setup);
    train_fully(training);
    return std::pair{first, all_weights(setup.network.model)};
  };
  const auto distance = [](const std::vector<float>& one, const std::vector<float>& other) {
    double squares = 0;
    for (std::size_t i = 0; i < one.size(); ++i) {
      squares += std::pow(one[i] - other[i], 2);
    }
    return std::sqrt(squares);
  };
  const auto [first, exact] = train("f32", 1);
  const std::vector<float> rounded = train("bf16", 1).second;
  const double drift = distance(rounded, exact) / distance(first, exact);
  CHECK(drift > 1e-4);
  CHECK(drift < 0.02);
  for (const int threads : {2, 3, 8}) {
    CHECK((train("bf16", threads).second == rounded));
  }
  use_threads(available_threads());
}

TEST_CASE("without the instructions, bf16 is refused before a run's folder exists") {
  const Scratch scratch;
  write_table_experiment(scratch);
  const std::string command = GENERATE("check", "run --out run");
  const Outcome outcome = scratch.shell("ONEDNN_MAX_CPU_ISA=AVX2 netkiln " + command +
                                        " table.yaml training.precision=bf16");
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, has_text("bf16 needs AVX-512") && has_text("precision: f32"));
  CHECK_FALSE(std::filesystem::exists(scratch / "run"));
}

TEST_CASE("a run that was trained in bf16 predicts on a CPU without it") {
  skip_without_bf16();
  const Scratch scratch;
  write_table_experiment(scratch);
  succeed(scratch, "netkiln run table.yaml training.precision=bf16 --out run");
  succeed(scratch, "ONEDNN_MAX_CPU_ISA=AVX2 netkiln predict run --input table.csv");
  succeed(scratch, "ONEDNN_MAX_CPU_ISA=AVX2 netkiln evaluate run");
}

}  // namespace
}  // namespace netkiln::test
