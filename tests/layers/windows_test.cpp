#include <fmt/format.h>

#include <netkiln/convolution.hpp>

#include "kernels/record.hpp"
#include "probe/layer_run.hpp"
#include "support/catch.hpp"
#include "support/components.hpp"

// Shapes pick among many kernels, so random shapes are compared with the definition.

namespace netkiln::test {
namespace {

class Dice {
 public:
  explicit Dice(Index seed) : random_(seed, "windows test") {}

  Index between(Index low, Index high) { return low + random_.below(high - low + 1, rolls_++); }
  Pair pair(Index low, Index high) { return {between(low, high), between(low, high)}; }
  Index channels() { return between(0, 1) == 0 ? between(1, 20) : 8 * between(1, 5); }

  Shape image_for(const Window& window, Index channels) {
    const auto extent = [&](Index span, Index padding) {
      return std::max<Index>(span - 2 * padding, 1) + between(0, 9);
    };
    return {extent(window.span().height, window.before.height),
            extent(window.span().width, window.before.width), channels};
  }

 private:
  Random random_;
  Index rolls_ = 0;
};

std::string pair_text(Pair pair) { return fmt::format("[{}, {}]", pair.height, pair.width); }

std::string window_text(const Window& window) {
  return fmt::format("kernel: {}, stride: {}, padding: {}", pair_text(window.kernel),
                     pair_text(window.stride), pair_text(window.before));
}

struct Defined {
  probe::Values output, input_gradient, weight_gradient;
};

Defined by_definition(const Convolution& convolution, const probe::Subject& subject,
                      const probe::Values& weights) {
  const Shape& input = convolution.input;
  const Window& window = convolution.window;
  const Index filters = convolution.filters;
  const Index groups = convolution.groups;
  const Shape output = convolution.output();
  const Index depth = input[2] / groups;
  const Index taps = window.kernel.height * window.kernel.width;
  const probe::Values& x = subject.inputs[0];
  const probe::Values& dy = subject.output_gradient;
  Defined defined{probe::Values(dy.size()), probe::Values(x.size()), probe::Values(weights.size())};
  const Index output_size = output.size();
  for (Index out = 0; out < std::ssize(dy); ++out) {
    const Index filter = out % filters;
    const Index pixel = out % output_size / filters;
    for (Index tap = 0; tap < taps; ++tap) {
      const Index top = pixel / output[1] * window.stride.height - window.before.height +
                        tap / window.kernel.width * window.dilation.height;
      const Index left = pixel % output[1] * window.stride.width - window.before.width +
                         tap % window.kernel.width * window.dilation.width;
      if (top < 0 || top >= input[0] || left < 0 || left >= input[1]) {
        continue;
      }
      const Index first = ((out / output_size * input[0] + top) * input[1] + left) * input[2] +
                          filter / (filters / groups) * depth;
      for (Index c = 0; c < depth; ++c) {
        const Index weight = (filter * depth + c) * taps + tap;
        defined.output[out] += x[first + c] * weights[weight];
        defined.input_gradient[first + c] += dy[out] * weights[weight];
        defined.weight_gradient[weight] += dy[out] * x[first + c];
      }
    }
  }
  return defined;
}

void check_close(const probe::Labelled& found, const probe::Values& defined) {
  CHECK_NOTHROW(probe::expect_same({found.name, found.shape, defined, found.has_rows}, found.values,
                                   probe::Match::close, "by definition"));
}

/// In both arithmetics. Returns the kernels that portable arithmetic took.
std::vector<std::string> check_passes(const probe::Subject& subject, const Defined& defined,
                                      probe::Manner manner) {
  std::vector<std::string> names;
  for (const Arithmetic arithmetic : {Arithmetic::native, Arithmetic::portable}) {
    manner.arithmetic = arithmetic;
    kernels::record(arithmetic == Arithmetic::portable ? &names : nullptr);
    const probe::Results results = probe::run_layer(subject, manner);
    kernels::record(nullptr);
    check_close(results.output, defined.output);
    check_close(results.input_gradients[0], defined.input_gradient);
    if (!results.parameter_gradients.empty()) {
      check_close(results.parameter_gradients[0], defined.weight_gradient);
    }
  }
  return names;
}

constexpr Index window_trials = 200;

TEST_CASE("convolutions of random shapes equal their definition") {
  for (Index seed = 0; seed < window_trials; ++seed) {
    Dice dice(seed);
    Window window{dice.pair(1, 5), dice.pair(1, dice.between(1, 3)),
                  dice.pair(1, dice.between(1, 2))};
    window.before = window.after = dice.pair(0, dice.between(0, 4));
    const bool same = window.stride == Pair{1, 1} && dice.between(0, 1) == 0;
    std::string text = window_text(window);
    if (same) {
      window.pad_to_keep_size();
      text = "padding: 'same', kernel: " + pair_text(window.kernel);
    }
    const Index kind = dice.between(0, 5);
    const Index groups = kind == 0 ? dice.channels() : (kind == 1 ? dice.between(2, 3) : 1);
    const Shape input = dice.image_for(window, kind == 0 ? groups : groups * dice.channels());
    const Convolution convolution{input, kind == 0 ? groups : groups * dice.channels(), groups,
                                  window};
    text = fmt::format("{{type: conv2d, bias: false, filters: {}, groups: {}, dilation: {}, {}}}",
                       convolution.filters, groups, pair_text(window.dilation), text);
    INFO(text + " on " + input.text());
    const auto subject = probe::make_subject(choose<Layer>(text), {input}, 3);
    check_passes(subject, by_definition(convolution, subject, subject.parameters[0]),
                 {.shard_rows = 2});
  }
}

TEST_CASE("large convolutions equal their definition in shards, slices and tiles") {
  const auto [input, filters, kernel, stride, is_sliced] =
      GENERATE(table<Shape, Index, Index, Index, bool>({{{4, 4, 136}, 170, 3, 1, true},
                                                        {{3, 5, 130}, 180, 3, 2, false},
                                                        {{2, 3, 400}, 510, 1, 1, false},
                                                        {{3, 4, 70}, 64, 1, 2, false},
                                                        {{3, 3, 400}, 510, 1, 2, false}}));
  const Pair padding{kernel / 2, kernel / 2};
  const Convolution convolution{
      input, filters, 1, {{kernel, kernel}, {stride, stride}, {1, 1}, padding, padding}};
  const std::string text = fmt::format("{{type: conv2d, bias: false, filters: {}, {}}}", filters,
                                       window_text(convolution.window));
  INFO(text + " on " + input.text());
  const auto subject = probe::make_subject(choose<Layer>(text), {input}, 2);
  const Slicing slicing = dynamic_cast<const SlicedLayer&>(*subject.layer).slice(32, 1);
  CHECK((slicing.forward > 1) == is_sliced);
  const Defined defined = by_definition(convolution, subject, subject.parameters[0]);
  check_passes(subject, defined, {.shard_rows = 1});
  check_passes(subject, defined, {.slicing = slicing});
}

TEST_CASE("Winograd's convolutions equal their definition") {
  int transformed = 0;
  for (Index seed = 0; seed < 24; ++seed) {
    Dice dice(seed);
    const Index side = seed % 2 == 0 ? 3 : 5;
    Window window{{side, side}};
    window.before = window.after = dice.pair(0, side - 1);
    const Shape input{side + dice.between(3, 7), side + dice.between(3, 7),
                      dice.between(16, seed < 2 ? 60 : 24)};
    const Convolution convolution{input, dice.between(16, 35), 1, window};
    const std::string text = fmt::format("{{type: conv2d, bias: false, filters: {}, {}}}",
                                         convolution.filters, window_text(window));
    INFO(text + " on " + input.text());
    const auto subject =
        probe::make_subject(choose<Layer>(text), {input}, seed == 2 || seed == 3 ? 20 : 1);
    const auto names =
        check_passes(subject, by_definition(convolution, subject, subject.parameters[0]),
                     {.sparse_gradient = seed % 3 == 1});
    transformed += static_cast<int>(std::ranges::count(names, "netkiln:winograd"));
  }
  CHECK(transformed >= 20);
}

TEST_CASE("a strided 1×1 convolution of few channels equals its definition") {
  const Index channels = GENERATE(1, 3, 4, 7, 8, 15, 16, 20);
  const Pair stride = GENERATE(Pair{2, 2}, Pair{1, 2}, Pair{3, 4});
  const Convolution convolution{{24, 22, channels}, 5, 1, {.stride = stride}};
  const std::string text =
      "{type: conv2d, bias: false, filters: 5, " + window_text(convolution.window) + "}";
  INFO(text + " on " + convolution.input.text());
  const auto subject = probe::make_subject(choose<Layer>(text), {convolution.input}, 3);
  check_passes(subject, by_definition(convolution, subject, subject.parameters[0]),
               {.shard_rows = 2});
}

TEST_CASE("average pools of random shapes equal a convolution with even weights") {
  for (Index seed = 0; seed < window_trials; ++seed) {
    Dice dice(seed);
    Window window{dice.pair(1, 7), dice.pair(1, 4)};
    window.before = window.after = {dice.between(0, window.kernel.height / 2),
                                    dice.between(0, window.kernel.width / 2)};
    const Shape input = dice.image_for(window, dice.channels());
    const std::string text = "{type: avg_pool2d, " + window_text(window) + "}";
    INFO(text + " on " + input.text());
    const auto subject = probe::make_subject(choose<Layer>(text), {input}, 2);
    const Index taps = window.kernel.height * window.kernel.width;
    const Defined defined =
        by_definition({input, input[2], input[2], window}, subject,
                      probe::Values(taps * input[2], 1 / static_cast<float>(taps)));
    check_passes(subject, defined, {});
  }
}

}  // namespace
}  // namespace netkiln::test
