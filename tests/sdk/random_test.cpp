#include <algorithm>
#include <netkiln/random.hpp>
#include <numeric>
#include <vector>

#include "support/catch.hpp"

using namespace netkiln;

TEST_CASE("a random number depends on its position, not on how it is read") {
  const Random random(3, "test");
  const Index first = GENERATE(0, 1, 3, 6);
  std::vector<float> uniform(GENERATE(1, 2, 4, 11));
  std::vector<float> normal(uniform.size());
  random.fill_uniform(first, uniform);
  random.fill_normal(first, normal);
  for (Index i = 0; i < std::ssize(uniform); ++i) {
    CHECK(uniform[i] == random.uniform(first + i));
    CHECK(normal[i] == random.normal(first + i));
  }
}

TEST_CASE("each part of the key gives another table") {
  std::vector firsts{Random(0, "a", "b").uniform(0), Random(1, "a", "b").uniform(0),
                     Random(0, "ab").uniform(0), Random(0, "a", "c").uniform(0),
                     Random(0, "a", "b").fork(0).uniform(0)};
  std::ranges::sort(firsts);
  CHECK(std::ranges::adjacent_find(firsts) == firsts.end());
}

TEST_CASE("normal numbers have mean 0 and deviation 1") {
  std::vector<float> values(100'000);
  Random(0, "test").fill_normal(0, values);
  CHECK(std::accumulate(values.begin(), values.end(), 0.0) / 1e5 == Approx(0).margin(0.01));
  CHECK(std::inner_product(values.begin(), values.end(), values.begin(), 0.0) / 1e5 ==
        Approx(1).margin(0.02));
}

TEST_CASE("a shuffle moves the items and loses none") {
  std::vector<Index> ordered(50);
  std::iota(ordered.begin(), ordered.end(), 0);
  std::vector<Index> shuffled = ordered;
  Random(0, "test").shuffle(shuffled);
  CHECK(shuffled != ordered);
  CHECK(std::ranges::is_permutation(shuffled, ordered));
}
