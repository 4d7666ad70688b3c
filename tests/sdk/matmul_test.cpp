#include <netkiln/matmul.hpp>
#include <netkiln/random.hpp>
#include <vector>

#include "kernels/arithmetic.hpp"
#include "kernels/record.hpp"
#include "support/catch.hpp"

using namespace netkiln;

namespace {

/// Small whole numbers, so that every sum is exact in any precision, with `gap` unused values after
/// each line.
struct OwnedMatrix {
  std::vector<float> values;
  Matrix view;

  OwnedMatrix(Random random, Index rows, Index columns, bool transposed, Index gap) {
    if (transposed) {
      std::swap(rows, columns);
    }
    for (Index i = 0; i < rows * (columns + gap); ++i) {
      values.push_back(static_cast<float>(random.below(7, i) - 3));
    }
    view = {values.data(), rows, columns, columns + gap};
    view = transposed ? view.transposed() : view;
  }

  float& at(Index row, Index column) const {
    return view.data[row * view.row_stride + column * view.column_stride];
  }
};

}  // namespace

TEST_CASE("matmul equals the schoolbook product on a fast kernel, and writes nothing else") {
  const Random random = Random(0, "matmul").fork(GENERATE(range(0, 700)));
  const std::vector<Index> sizes{0, 1, 1, 2, 3, 8, 10, 16, 17, 50, 256, 261};
  const auto size = [&](Index draw) { return sizes[random.below(std::ssize(sizes), draw)]; };
  const auto coin = [&](Index draw) { return random.below(2, draw) == 1; };
  const Index rows = size(0);
  const Index depth = size(1) + (size(0) < 200 && coin(9) ? 790 : 0);
  const Index columns = size(2);
  const bool adds = coin(3);
  const OwnedMatrix bias(random.fork(3), 1, coin(11) ? columns : 0, false, 0);
  const kernels::ArithmeticScope scope(coin(12) ? Arithmetic::native : Arithmetic::portable);
  const OwnedMatrix left(random.fork(0), rows, depth, coin(4), coin(5) ? 3 : 0);
  const OwnedMatrix right(random.fork(1), depth, columns, coin(6), coin(7) ? 3 : 0);
  const OwnedMatrix product(random.fork(2), rows, columns, false, coin(8) ? 3 : 0);
  const OwnedMatrix expected(random.fork(2), rows, columns, false, coin(8) ? 3 : 0);
  for (Index row = 0; row < rows; ++row) {
    for (Index column = 0; column < columns; ++column) {
      float& sum = expected.at(row, column);
      sum = adds ? sum : (bias.values.empty() ? 0 : bias.values[column]);
      for (Index i = 0; i < depth; ++i) {
        sum += left.at(row, i) * right.at(i, column);
      }
    }
  }
  std::vector<std::string> names;
  kernels::record(&names);
  const bool rounds = coin(10) && is_supported(Precision::bf16);
  const Precision precision = rounds ? Precision::bf16 : Precision::f32;
  if (adds || bias.values.empty()) {
    (adds ? matmul_add : matmul)(left.view, right.view, product.view, precision);
  } else {
    matmul_bias(left.view, right.view, bias.values, product.view, precision);
  }
  kernels::record(nullptr);
  CAPTURE(rows, depth, columns, adds, rounds, coin(4), coin(5), coin(6), coin(7), coin(8));
  CHECK((product.values == expected.values));
  for (const std::string& kernel : names) {
    CHECK_THAT(kernel, !has_text("ref"));
  }
}

TEST_CASE("matmul takes operands of which neither stride is 1") {
  const kernels::ArithmeticScope scope(GENERATE(Arithmetic::native, Arithmetic::portable));
  constexpr Index side = 70;
  const OwnedMatrix whole(Random(0, "strides"), side, 2 * side, false, 0);
  const ConstMatrix even{whole.view.data, side, side, 2 * side, 2};
  std::vector<float> product(side * side);
  matmul(even, even.transposed(), {product.data(), side, side, side});
  std::vector<float> expected(side * side);
  for (Index i = 0; i < side * side * side; ++i) {
    expected[i / side] +=
        whole.at(i / side / side, i % side * 2) * whole.at(i / side % side, i % side * 2);
  }
  CHECK((product == expected));
}
