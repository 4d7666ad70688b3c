#include <array>
#include <cfloat>
#include <cmath>
#include <netkiln/activation.hpp>
#include <netkiln/convolution.hpp>
#include <netkiln/random.hpp>
#include <netkiln/rounded.hpp>
#include <numbers>
#include <vector>

#include "kernels/arithmetic.hpp"
#include "kernels/record.hpp"
#include "support/catch.hpp"

namespace netkiln::test {
namespace {

/// A matrix by rows, with a copy that lies by columns.
struct Operand {
  Index rows;
  Index columns;
  std::vector<float> values = std::vector<float>(rows * columns);
  std::vector<float> turned = {};

  static Operand normal(Random random, Index rows, Index columns, double scale = 1) {
    Operand operand{rows, columns};
    random.fill_normal(0, operand.values);
    for (float& value : operand.values) {
      value = static_cast<float>(std::clamp<double>(value * scale, -FLT_MAX, FLT_MAX));
    }
    return operand;
  }
  float& at(Index row, Index column) { return values[row * columns + column]; }
  Matrix view() { return {values.data(), rows, columns, columns}; }
  Matrix by_columns() {
    turned.resize(values.size());
    for (Index i = 0; i < rows * columns; ++i) {
      turned[i % columns * rows + i / columns] = values[i];
    }
    return Matrix{turned.data(), columns, rows, rows}.transposed();
  }
};

Operand in_int16(ConstMatrix left, ConstMatrix right) {
  Operand result{left.rows, right.columns};
  matmul(left, right, result.view(), Precision::int16);
  return result;
}

/// The largest error, as a share of the two lines' lengths. Rounding may cost each line 8 in
/// 32,767. A sum that overflowed would be off by more than 1.
double worst_error(Operand& left, Operand& right) {
  Operand result = in_int16(left.view(), right.view());
  double worst = 0;
  for (Index i = 0; i < result.rows * result.columns; ++i) {
    double sum = 0;
    double left_squares = 0;
    double right_squares = 0;
    for (Index depth = 0; depth < left.columns; ++depth) {
      const double a = left.at(i / result.columns, depth);
      const double b = right.at(depth, i % result.columns);
      sum += a * b;
      left_squares += a * a;
      right_squares += b * b;
    }
    const double error = std::abs(result.values[i] - sum);
    const double share = error == 0 ? 0 : error / std::sqrt(left_squares * right_squares);
    worst = std::isnan(share) ? INFINITY : std::max(worst, share);
  }
  return worst;
}

TEST_CASE("an int16 matmul is near the exact one, with the same bits in every form") {
  const Random random = Random(0, "int16").fork(GENERATE(range(0, 60)));
  const auto pick = [&](const std::vector<Index>& sizes, Index draw) {
    return sizes[random.below(std::ssize(sizes), draw)];
  };
  const Index rows = pick({1, 2, 5, 7, 8, 13, 33, 270}, 0);
  const Index depth = pick({1, 9, 16, 100, 256, 257, rows < 99 ? 600 : 40}, 1);
  const Index columns = pick({1, 7, 16, 32, rows < 99 ? 77 : 17}, 2);
  CAPTURE(rows, depth, columns);
  Operand left = Operand::normal(random.fork(0), rows, depth);
  Operand right = Operand::normal(random.fork(1), depth, columns);
  CHECK(worst_error(left, right) < 6e-5);
  Operand expected = in_int16(left.view(), right.view());
  CHECK((in_int16(left.by_columns(), right.view()).values == expected.values));
  CHECK((in_int16(left.view(), right.by_columns()).values == expected.values));

  ConstMatrix stamped_left = left.view();
  ConstMatrix stamped_right = right.view();
  static std::uint64_t stamp = std::uint64_t{1} << 60U;
  stamped_left.stamp = stamped_right.stamp = ++stamp;
  for (int time = 0; time < 2; ++time) {
    CHECK((in_int16(stamped_left, stamped_right).values == expected.values));
  }

  const Index last = rows - 1;
  CHECK(std::ranges::equal(in_int16(left.view().row_range(last, 1), right.view()).values,
                           std::span(expected.values).last(columns)));

  // Some columns of a rounded side, added to what is there. The others must stay as they are.
  RoundedMatrix rounded{nullptr, depth, columns};
  std::vector<float> room(rounded.size());
  rounded.data = room.data();
  rounded.fill(right.by_columns());
  const Index first = random.below(columns, 3);
  const Index count = 1 + random.below(columns - first, 4);
  Operand sums = Operand::normal(random.fork(2), rows, columns);
  Operand expected_sums = sums;
  const Matrix part = sums.view().column_range(first, count);
  rounded.multiply(left.view(), first, part, part);
  matmul_add(left.view(), right.view().column_range(first, count),
             expected_sums.view().column_range(first, count), Precision::int16);
  CHECK((sums.values == expected_sums.values));
  Operand before = Operand::normal(random.fork(2), rows, columns);
  for (Index column = 0; column < columns; ++column) {
    const bool is_inside = column >= first && column < first + count;
    const float added = is_inside ? expected.at(last, column) : 0;
    CHECK(std::abs(sums.at(last, column) - before.at(last, column) - added) < 1e-4);
  }
}

TEST_CASE("no int16 sum overflows, even where a line meets itself") {
  // Equal values all round the same way, which lengthens a line the most.
  const double scale = GENERATE(1e-17, 0.3, 1.0, 7e4, 1e18);
  const float sign = GENERATE(1.0F, -1.0F);
  for (Index count = 1; count <= 256; ++count) {
    Operand left{3, 256};
    Operand right{256, 3};
    for (Index depth = 0; depth < count; ++depth) {
      const auto value = static_cast<float>(scale);
      left.at(0, depth) = value;
      left.at(1, depth) = depth % 8 == 0 ? value : value / 300;
      left.at(2, 255 - depth) = depth == 0 ? -value : value * 1.6e-5F;
    }
    for (Index i = 0; i < 3 * left.columns; ++i) {
      right.at(i / 3, i % 3) = sign * left.at(i % 3, i / 3);
    }
    CAPTURE(scale, sign, count);
    REQUIRE(worst_error(left, right) < 5e-4);
  }
}

TEST_CASE("an int16 matmul is right for zeros, denormals and huge values") {
  const auto [one, other] = GENERATE(table<double, double>({{0, 1},
                                                            {0, 1e38},
                                                            {3e-45, 1e38},
                                                            {1e-40, 1e20},
                                                            {1e-30, 1},
                                                            {1e-16, 1e-16},
                                                            {1e19, 1e17},
                                                            {3e38, 1e-3},
                                                            {3e38, 1e-30}}));
  const bool swaps = GENERATE(false, true);
  CAPTURE(one, other, swaps);
  Operand left = Operand::normal(Random(0, "left"), 9, 300, swaps ? other : one);
  Operand right = Operand::normal(Random(0, "right"), 300, 20, swaps ? one : other);
  CHECK(worst_error(left, right) < 2e-4);
  CHECK((in_int16(left.by_columns(), right.by_columns()).values ==
         in_int16(left.view(), right.view()).values));
}

TEST_CASE("native arithmetic takes denormals for zeros in int16 too") {
  Operand left = Operand::normal(Random(0, "left"), 3, 40, GENERATE(1e-41, 1e-38));
  Operand right = Operand::normal(Random(0, "right"), 40, 5);
  const kernels::ArithmeticScope scope(Arithmetic::native);
  for (const float value : in_int16(left.view(), right.view()).values) {
    CHECK(std::abs(value) < 1e-35F);
  }
}

TEST_CASE("NaN or infinity spoils its own row and column of an int16 matmul, and no other") {
  const float bad = GENERATE(NAN, INFINITY, -INFINITY);
  const bool turns = GENERATE(false, true);
  Operand left = Operand::normal(Random(0, "left"), 10, 300);
  Operand right = Operand::normal(Random(0, "right"), 300, 20);
  std::fill_n(&left.at(7, 0), left.columns, 0.0F);
  Operand clean = in_int16(left.view(), right.view());
  left.at(4, 299) = right.at(3, 17) = bad;
  Operand result =
      turns ? in_int16(left.by_columns(), right.by_columns()) : in_int16(left.view(), right.view());
  for (Index i = 0; i < result.rows * result.columns; ++i) {
    const bool is_spoilt = i / result.columns == 4 || i % result.columns == 17;
    CHECK((is_spoilt ? std::isnan(result.values[i]) : result.values[i] == clean.values[i]));
  }
}

TEST_CASE("each pass of a convolution in int16 is near that in f32") {
  const Convolution exact =
      GENERATE(Convolution{{9, 8, 16}, 65, 1, {{3, 3}, {2, 2}, {1, 1}, {1, 1}, {1, 1}}, true},
               Convolution{{23, 25, 3}, 64, 1, {{7, 7}, {2, 2}, {1, 1}, {3, 3}, {3, 3}}, false},
               Convolution{{5, 4, 40}, 70, 1, {{2, 3}, {1, 3}, {2, 1}, {0, 4}, {3, 1}}, true},
               Convolution{{8, 11, 66}, 128, 1, {{3, 3}, {1, 1}, {1, 1}, {1, 1}, {1, 1}}, true},
               Convolution{{3, 3, 130}, 64, 1, {{1, 1}, {1, 1}, {1, 1}, {0, 0}, {0, 0}}, true});
  constexpr Index images = 3;
  const Index outputs = exact.output().size();
  Operand input = Operand::normal(Random(0, "input"), images, exact.input.size());
  Operand slopes = Operand::normal(Random(0, "slopes"), images, outputs);
  const Operand weights = Operand::normal(Random(0, "weights"), 1, exact.weight_shape().size());
  const Operand bias = Operand::normal(Random(0, "bias"), 1, exact.filters);
  const auto passes = [&](Precision precision) {
    const Convolution convolution = exact.in(precision);
    std::vector<float> packed(packed_size(convolution));
    pack_weights(convolution, weights.values, packed);
    std::array results{slopes.values, input.values, weights.values};
    const ConstTensor x{input.values.data(), images, input.columns};
    const ConstTensor dy{slopes.values.data(), images, outputs};
    convolve(convolution, x, packed, bias.values, {results[0].data(), images, outputs});
    convolve_backward(convolution, dy, packed, {results[1].data(), images, input.columns});
    add_weight_gradient(convolution, x, dy, results[2]);
    return results;
  };
  const auto expected = passes(Precision::f32);
  std::vector<std::string> names;
  kernels::record(&names);
  const auto rounded = passes(Precision::int16);
  kernels::record(nullptr);
  CAPTURE(exact.input.text());
  CHECK(std::ranges::count(names, "netkiln:int16") == 1);
  for (std::size_t pass = 0; pass < expected.size(); ++pass) {
    double errors = 0;
    double squares = 0;
    for (std::size_t i = 0; i < expected[pass].size(); ++i) {
      errors += std::pow(rounded[pass][i] - expected[pass][i], 2);
      squares += std::pow(expected[pass][i], 2);
    }
    // Winograd's transforms magnify the rounding.
    CHECK(std::sqrt(errors / squares) <
          (std::ranges::count(names, "netkiln:winograd") > 0 ? 1.5e-3 : 2e-4));
  }
}

TEST_CASE("the GELU that goes with int16 is as exact as a float") {
  std::vector<float> inputs{0, -1e-30F, 1e30F, -1e30F};
  for (int step = -2000; step <= 2000; ++step) {
    inputs.push_back(static_cast<float>(step) / 250);
  }
  inputs.push_back(NAN);
  const Index count = std::ssize(inputs);
  std::vector<float> values(count);
  std::vector<float> slopes(count, 2);
  activate(Activation::gelu, {inputs.data(), 1, count}, {values.data(), 1, count},
           Precision::int16);
  activate_backward(Activation::gelu, {inputs.data(), 1, count}, {slopes.data(), 1, count},
                    {slopes.data(), 1, count}, Precision::int16);
  for (Index i = 0; i + 1 < count; ++i) {
    const double x = inputs[i];
    const double share = std::erfc(-x / std::numbers::sqrt2) / 2;
    const double density = std::exp(-x * x / 2) / std::sqrt(2 * std::numbers::pi);
    CAPTURE(x);
    REQUIRE(std::abs(values[i] - x * share) <= 3e-7 * std::max(1.0, x));
    REQUIRE(std::abs(slopes[i] / 2 - (share + x * density)) < 1.5e-6);
  }
  CHECK((std::isnan(values.back()) && std::isnan(slopes.back())));
}

}  // namespace
}  // namespace netkiln::test
