#include <netkiln/matmul.hpp>
#include <netkiln/random.hpp>
#include <vector>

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
  const OwnedMatrix left(random.fork(0), rows, depth, coin(4), coin(5) ? 3 : 0);
  const OwnedMatrix right(random.fork(1), depth, columns, coin(6), coin(7) ? 3 : 0);
  const OwnedMatrix product(random.fork(2), rows, columns, false, coin(8) ? 3 : 0);
  const OwnedMatrix expected(random.fork(2), rows, columns, false, coin(8) ? 3 : 0);
  for (Index row = 0; row < rows; ++row) {
    for (Index column = 0; column < columns; ++column) {
      float& sum = expected.at(row, column);
      sum = adds ? sum : 0;
      for (Index i = 0; i < depth; ++i) {
        sum += left.at(row, i) * right.at(i, column);
      }
    }
  }
  std::vector<std::string> names;
  kernels::record(&names);
  const bool rounds = coin(10) && is_supported(Precision::bf16);
  (adds ? matmul_add : matmul)(left.view, right.view, product.view,
                               rounds ? Precision::bf16 : Precision::f32);
  kernels::record(nullptr);
  CAPTURE(rows, depth, columns, adds, rounds, coin(4), coin(5), coin(6), coin(7), coin(8));
  CHECK((product.values == expected.values));
  for (const std::string& kernel : names) {
    CHECK_THAT(kernel, !has_text("ref"));
  }
}
