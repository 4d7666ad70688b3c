#include <cmath>
#include <netkiln/panels.hpp>
#include <netkiln/random.hpp>
#include <vector>

#include "support/catch.hpp"

namespace netkiln::test {

TEST_CASE("a product with panels is one chain of fused multiply-adds, from any column on") {
  const Index rows = GENERATE(1, 7);
  const Index first = GENERATE(0, 5, 64);
  const bool meets_lone_rows = GENERATE(false, true);
  constexpr Index depth = 67;
  constexpr Index columns = 150;
  const auto numbers = [](Index count) {
    std::vector<float> values(count);
    Random(count, "panels").fill_normal(0, values);
    return values;
  };
  const Index count = columns - first - 1;
  const std::vector<float> left = numbers(rows * depth);
  const std::vector<float> weights = numbers(columns * depth);
  const std::vector<float> bias = numbers(count);
  std::vector<float> expected(rows * count);
  for (Index at = 0; at < rows * count; ++at) {
    expected[at] = bias[at % count];
    for (Index i = 0; i < depth; ++i) {
      expected[at] = std::fma(left[at / count * depth + i],
                              weights[(first + at % count) * depth + i], expected[at]);
    }
  }
  Panels panels{nullptr, depth, columns, meets_lone_rows};
  std::vector<float> room(panels.size());
  panels.data = room.data();
  panels.fill(matrix(std::span(weights), columns, depth).transposed());
  std::vector<float> found(rows * count);
  panels.multiply(matrix(std::span(left), rows, depth), first,
                  matrix(std::span(found), rows, count), {bias.data(), rows, count, 0});
  CHECK((found == expected));
}

}  // namespace netkiln::test
