#include <algorithm>
#include <cmath>
#include <map>
#include <netkiln/transform.hpp>
#include <numeric>
#include <set>

#include "support/catch.hpp"
#include "support/components.hpp"

using namespace netkiln;
using namespace netkiln::test;

namespace {

using Picture = std::vector<float>;
constexpr int draws = 1000;

/// What the transform makes of the picture 1, 2, 3 and so on, and how often.
std::map<Picture, int> transformed(const std::string& text, const Shape& shape) {
  const auto transform = choose<Transform>(text).make();
  transform->setup(shape);
  std::map<Picture, int> counts;
  for (int draw = 0; draw < draws; ++draw) {
    Picture values(shape.size());
    Picture scratch(shape.size(), NAN);
    std::iota(values.begin(), values.end(), 1.0F);
    transform->apply({values, scratch, Random(0, "test").fork(draw)});
    ++counts[values];
  }
  return counts;
}

void check_shares(std::map<Picture, int> counts, const std::map<Picture, double>& shares) {
  CHECK(counts.size() == shares.size());
  for (const auto& share : shares) {
    CHECK(counts[share.first] == Approx(share.second * draws).margin(50));
  }
}

}  // namespace

TEST_CASE("random_flip mirrors whole pixels") {
  const Picture same{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
  const Picture mirrored{5, 6, 3, 4, 1, 2, 11, 12, 9, 10, 7, 8};
  const Picture upended{7, 8, 9, 10, 11, 12, 1, 2, 3, 4, 5, 6};
  const Picture turned{11, 12, 9, 10, 7, 8, 5, 6, 3, 4, 1, 2};
  check_shares(transformed("random_flip", {2, 3, 2}), {{same, 0.5}, {mirrored, 0.5}});
  check_shares(transformed("{type: random_flip, direction: vertical, probability: 0.2}", {2, 3, 2}),
               {{same, 0.8}, {upended, 0.2}});
  check_shares(transformed("{type: random_flip, direction: both}", {2, 3, 2}),
               {{same, 0.25}, {mirrored, 0.25}, {upended, 0.25}, {turned, 0.25}});
}

TEST_CASE("random_crop takes each shift equally often, and fills the edge") {
  check_shares(transformed("{type: random_crop, padding: [0, 1], fill: -1}", {1, 2, 2}),
               {{{1, 2, 3, 4}, 1.0 / 3}, {{-1, -1, 1, 2}, 1.0 / 3}, {{3, 4, -1, -1}, 1.0 / 3}});
  std::map<Picture, double> shifts;
  for (const Picture& picture : std::vector<Picture>{{4, 0, 0, 0},
                                                     {3, 4, 0, 0},
                                                     {0, 3, 0, 0},
                                                     {2, 0, 4, 0},
                                                     {1, 2, 3, 4},
                                                     {0, 1, 0, 3},
                                                     {0, 0, 2, 0},
                                                     {0, 0, 1, 2},
                                                     {0, 0, 0, 1}}) {
    shifts[picture] = 1.0 / 9;
  }
  check_shares(transformed("{type: random_crop, padding: 1}", {2, 2, 1}), shifts);
}

TEST_CASE("random_crop can mirror the image at its edges") {
  const std::string reflecting = "{type: random_crop, padding_mode: reflect, padding: ";
  // The windows of 3 2 1 2 3 2 1.
  const std::map<Picture, double> windows{
      {{3, 2, 1}, 0.4}, {{2, 1, 2}, 0.2}, {{1, 2, 3}, 0.2}, {{2, 3, 2}, 0.2}};
  check_shares(transformed(reflecting + "[0, 2]}", {1, 3, 1}), windows);
  check_shares(transformed(reflecting + "[2, 0]}", {3, 1, 1}), windows);
}

TEST_CASE("random_erase blanks one rectangle of the asked size, anywhere") {
  const Index width = 20;
  int untouched = 0;
  std::set<Index> ever_erased;
  for (const auto& entry :
       transformed("{type: random_erase, min_area: 0.2, max_area: 0.3, probability: 0.7, fill: -1}",
                   {16, width, 2})) {
    std::set<Index> rows;
    std::set<Index> columns;
    Index erased = 0;
    Index kept = 0;
    for (Index i = 0; i < std::ssize(entry.first); ++i) {
      kept += entry.first[i] == static_cast<float>(i + 1) ? 1 : 0;
      if (entry.first[i] == -1) {
        rows.insert(i / 2 / width);
        columns.insert(i / 2 % width);
        ever_erased.insert(i);
        ++erased;
      }
    }
    REQUIRE(erased + kept == 640);
    if (erased == 0) {
      untouched = entry.second;
      continue;
    }
    REQUIRE(erased ==
            2 * (*rows.rbegin() - *rows.begin() + 1) * (*columns.rbegin() - *columns.begin() + 1));
    // Each side is rounded to whole pixels.
    REQUIRE(static_cast<double>(erased) / 640 == Approx(0.25).margin(0.085));
  }
  CHECK(untouched == Approx(0.3 * draws).margin(50));
  CHECK(ever_erased.size() == 640);
}

TEST_CASE("gaussian_noise adds independent noise of the asked deviation") {
  double sum = 0;
  double squares = 0;
  double products = 0;
  for (const auto& entry : transformed("{type: gaussian_noise, stddev: 0.5}", {2})) {
    const double first = entry.first[0] - 1;
    const double second = entry.first[1] - 2;
    sum += first + second;
    squares += first * first + second * second;
    products += first * second;
  }
  CHECK(sum / (2 * draws) == Approx(0).margin(0.04));
  CHECK(std::sqrt(squares / (2 * draws)) == Approx(0.5).margin(0.03));
  CHECK(products / draws == Approx(0).margin(0.03));
}

TEST_CASE("image transforms refuse rows that do not suit them") {
  const std::string type = GENERATE("random_flip", "random_crop", "random_erase");
  CHECK_THROWS_WITH(choose<Transform>(type).make()->setup({12}), has_text("the rows are 12"));
  CHECK_THROWS_WITH(choose<Transform>("random_crop").make()->setup({4, 9, 1}),
                    has_text("out of view"));
}
