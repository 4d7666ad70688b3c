#include <bit>
#include <cmath>
#include <netkiln/convolution.hpp>
#include <set>

#include "kernels/products/products.hpp"
#include "kernels/record.hpp"
#include "support/catch.hpp"

// Every form of a product must give the bits of one chain of scalar fused multiply-adds.

namespace netkiln::test {
namespace {

using Floats = std::vector<float>;

/// Normal numbers times `scale`, of which `density` are left, and the rest are zeros of both signs.
Floats thinned(Random random, Index count, float density, float scale = 1) {
  Floats values(count);
  Floats chances(count);
  random.fill_normal(0, values);
  random.fill_uniform(0, chances);
  for (Index i = 0; i < count; ++i) {
    values[i] *= chances[i] < density ? scale : 0;
  }
  return values;
}

bool same_bits(const Floats& one, const Floats& other) {
  return std::ranges::equal(one, other, [](float a, float b) {
    return std::bit_cast<std::uint32_t>(a) == std::bit_cast<std::uint32_t>(b) ||
           (std::isnan(a) && std::isnan(b));
  });
}

ConstMatrix view_of(const Floats& values, Index rows, Index columns, bool transposed) {
  return transposed ? ConstMatrix{values.data(), columns, rows, rows}.transposed()
                    : ConstMatrix{values.data(), rows, columns, columns};
}

Floats chained(ConstMatrix left, ConstMatrix right, Floats sums) {
  for (Index i = 0; i < std::ssize(sums); ++i) {
    const float* a = left.data + i / right.columns * left.row_stride;
    const float* b = right.data + i % right.columns * right.column_stride;
    float sum = sums[i];
    for (Index depth = 0; depth < left.columns; ++depth) {
      sum = std::fma(a[depth * left.column_stride], b[depth * right.row_stride], sum);
    }
    sums[i] = sum + 0.0F;
  }
  return sums;
}

/// Four chains, each of every fourth term, added in pairs.
Floats chained_in_fours(ConstMatrix left, ConstMatrix right, Floats sums) {
  std::vector<Floats> parts;
  for (Index first = 0; first < 4; ++first) {
    ConstMatrix factors = left.column_range(first, (left.columns - first + 3) / 4);
    ConstMatrix rows = right.row_range(first, factors.columns);
    factors.column_stride *= 4;
    rows.row_stride *= 4;
    parts.push_back(chained(factors, rows, Floats(sums.size())));
  }
  for (std::size_t i = 0; i < sums.size(); ++i) {
    sums[i] += (parts[0][i] + parts[1][i]) + (parts[2][i] + parts[3][i]);
  }
  return sums;
}

TEST_CASE("skipping zeros changes no bit of a product, at any density") {
  std::vector<std::string> chosen;
  for (Index seed = 0; seed < 300; ++seed) {
    const Random random = Random(seed, "chains");
    Index draw = 0;
    const auto any = [&]<class T>(std::initializer_list<T> choices) {
      return choices.begin()[random.below(std::ssize(choices), draw++)];
    };
    const Index rows = any({1, 2, 7, 13, 33, 70});
    const Index depth = any({1, 3, 17, 64, 130, 530});
    const Index columns = any({1, 5, 16, 50, 97, 170});
    // Tiny factors make sums that are denormal, or that underflow to a zero with a sign.
    const float scale = rows * depth * columns < 100'000 ? any({1.0F, 1e-20F, 1e-24F}) : 1;
    Floats a = thinned(random.fork(0), rows * depth, any({0.0F, 0.02F, 0.2F, 0.5F, 1.0F}), scale);
    Floats b = thinned(random.fork(1), depth * columns, any({0.03F, 1.0F, 1.0F}), scale);
    Floats& spoiled = any({0, 1}) == 0 ? a : b;
    spoiled[random.below(std::ssize(spoiled), 99)] *= any({1.0F, 1.0F, 1.0F, NAN, INFINITY});
    const ConstMatrix left = view_of(a, rows, depth, any({false, true}));
    const ConstMatrix right = view_of(b, depth, columns, any({false, true}));
    const Floats start = thinned(random.fork(2), rows * columns, any({0.0F, 0.5F}), scale * scale);
    const Floats expected = chained(left, right, start);
    CAPTURE(seed, rows, depth, columns);

    for (const auto form :
         {kernels::multiply_chains, kernels::multiply_sparse, kernels::multiply_dense}) {
      Floats sums = start;
      const Matrix result{sums.data(), rows, columns, columns};
      kernels::record(&chosen);
      form({left, right, result, result});
      kernels::record(nullptr);
      const bool is_cut =
          form == kernels::multiply_chains && kernels::is_thin({left, right, result});
      CHECK(same_bits(sums, is_cut ? chained_in_fours(left, right, start) : expected));
    }
  }
  CHECK(std::set(chosen.begin(), chosen.end()) ==
        std::set<std::string>{"netkiln:dense", "netkiln:sparse", "netkiln:thin"});
}

TEST_CASE("a stamp lets a product remember zeros, and only while it stays the same") {
  constexpr Index side = 96;
  const Floats right = thinned(Random(0, "right"), side * side, 1);
  Floats left(side * side);
  Index round = 0;
  for (const std::uint64_t stamp : {0, 0, 1, 2, 0}) {
    std::ranges::copy(thinned(Random(++round, "left"), side * side, 0.1F), left.begin());
    for (const bool transposed : {false, false, true, true, false}) {
      ConstMatrix view = view_of(left, side, side, transposed);
      view.stamp = stamp;
      Floats sums(side * side);
      kernels::multiply_sparse(
          {view, view_of(right, side, side, false), {sums.data(), side, side, side}});
      CHECK(same_bits(sums, chained(view, view_of(right, side, side, false), Floats(sums.size()))));
    }
  }
}

/// The gradients of the input and the weights, each in the order that the kernels promise.
std::pair<Floats, Floats> chained_gradients(const Convolution& convolution, const Floats& x,
                                            const Floats& weights, const Floats& dy) {
  const Shape& in = convolution.input;
  const Shape out = convolution.output();
  const Window& window = convolution.window;
  const Index side = window.kernel.width;
  std::pair gradients{Floats(x.size()), Floats(weights.size())};
  for (Index step = 0; step < (out[2] + 63) / 64 * side * side; ++step) {
    const Index row = step / side % side;
    const Index column = side - 1 - step % side;
    const Index first = step / side / side * 64;
    for (Index pixel = 0; pixel < std::ssize(dy) / out[2]; ++pixel) {
      const Index top = pixel / out[1] % out[0] * window.stride.height + row - window.before.height;
      const Index left = pixel % out[1] * window.stride.width + column - window.before.width;
      const bool inside = top >= 0 && top < in[0] && left >= 0 && left < in[1];
      const Index channels = in[2];
      const Index place = ((pixel / out[1] / out[0] * in[0] + top) * in[1] + left) * channels;
      for (Index filter = first; filter < std::min(first + 64, out[2]); ++filter) {
        const float factor = dy[pixel * out[2] + filter];
        for (Index c = 0; c < channels; ++c) {
          const Index weight = ((filter * channels + c) * side + row) * side + column;
          float& sum = gradients.second[weight];
          sum = std::fma(factor, inside ? x[place + c] : 0, sum) + 0.0F;
          if (inside) {
            float& other = gradients.first[place + c];
            other = std::fma(factor, weights[weight], other) + 0.0F;
          }
        }
      }
    }
  }
  return gradients;
}

TEST_CASE("skipping zeros changes no bit of a convolution's gradients") {
  const Convolution convolution = GENERATE(
      Convolution{{5, 6, 37}, 18, 1, {.kernel = {4, 4}, .before = {1, 1}, .after = {2, 2}}},
      Convolution{{7, 5, 32},
                  70,
                  1,
                  {.kernel = {3, 3}, .stride = {2, 2}, .before = {1, 1}, .after = {1, 1}}});
  constexpr Index images = 2;
  const Index in = convolution.input.size();
  const Index out = convolution.output().size();
  std::vector<std::string> chosen;
  for (const float density : {0.0F, 0.1F, 0.2F, 1.0F, -0.1F}) {
    Floats x = thinned(Random(0, "x"), images * in, 0.7F);
    Floats weights = thinned(Random(0, "weights"), convolution.weight_shape().size(), 1);
    const Floats dy = thinned(Random(0, "dy"), images * out, std::abs(density));
    if (density < 0) {
      x[in / 2] = NAN;
      weights[5] = INFINITY;
    }
    Floats packed(packed_size(convolution));
    Floats dx(x.size());
    Floats dw(weights.size());
    pack_weights(convolution, weights, packed);
    kernels::record(&chosen);
    convolve_backward(convolution, {dy.data(), images, out}, packed, {dx.data(), images, in});
    add_weight_gradient(convolution, {x.data(), images, in}, {dy.data(), images, out}, dw);
    kernels::record(nullptr);
    const auto expected = chained_gradients(convolution, x, weights, dy);
    CAPTURE(density, convolution.filters);
    CHECK(same_bits(dx, expected.first));
    CHECK(same_bits(dw, expected.second));
  }
  CHECK(std::set(chosen.begin(), chosen.end()) ==
        std::set<std::string>{"netkiln:direct", "netkiln:direct_sparse"});
}

}  // namespace
}  // namespace netkiln::test
