#include <fmt/format.h>

#include <cmath>

#include "prepared.hpp"
#include "support/catch.hpp"

using namespace netkiln;
using namespace netkiln::test;

namespace {

Index width_of_dates(const std::function<std::string(int)>& date, const std::string& options = "") {
  const auto row = [&](int i) { return fmt::format("{},{}", date(i), i); };
  return prepared_table(rows_of("when,y\n", row), as_numbers, options)
      .encoding.inputs[0]
      .shape()[0];
}

}  // namespace

TEST_CASE("an embedded column is an index of its own, and 0 for what training did not have") {
  const PreparedData data = prepared_table("x,shop,y\n1,17,1\n2,40,2\n3,40,3\n4,,4\n", as_numbers,
                                           ", embed: shop, max_categories: 1",
                                           "x,shop,y\n1,17,1\n1,40.0,1\n1,9,1\n1,NA,1\n");
  const Encoding stored = Encoding::from_json(data.encoding.to_json(), "encoding.json");
  CHECK(stored.to_json() == data.encoding.to_json());
  REQUIRE(stored.find_input("shop") == 1);
  CHECK(stored.inputs[0].shape() == Shape{1});
  CHECK(stored.inputs[1].vocabulary() == 4);
  CHECK(stored.inputs[1].columns[0]->chances_of_unknown() ==
        std::vector{0.0F, 1.0F / 3, 0.5F, 0.5F});
  std::vector<float> indices(4);
  data.find("test")->gather_input(1, all_rows(4), {indices.data(), 4, 1});
  CHECK(indices == std::vector<float>{2, 1, 0, 3});
}

TEST_CASE("a column has one use") {
  const std::string table = "a,b,y\np,q,1\nr,s,2\n";
  CHECK_THROWS_WITH(prepared_table(table, as_numbers, ", header: true, embed: y"),
                    has_text("the target cannot also be a feature"));
  CHECK_THROWS_WITH(prepared_table(table, as_numbers, ", embed: a, text: a"),
                    has_text("'a' is also listed in dataset.embed"));
}

TEST_CASE("a date gives its hour, weekday and season after its trend") {
  const auto row = [](int i) {
    return fmt::format("{}-{:02}-{:02} {}:00,{}", 1960 + i / 4, 1 + i % 12, 1 + i % 28, i % 24, i);
  };
  // A Wednesday, 182.25 days into the year, and a Sunday before 1970.
  const PreparedData data =
      prepared_table(rows_of("when,y\n", row), as_numbers, "",
                     "when,y\n1975-07-02 06:00,1\n1969-12-28 18:00,1\nNA,1\n");
  REQUIRE(data.encoding.inputs[0].shape() == Shape{18});
  const std::vector<float> values = inputs_of(data, "test");
  const std::vector<float> expected{1, 0, -1, 0, -1, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, -1, 1};
  for (std::size_t i = 0; i < expected.size(); ++i) {
    CAPTURE(i);
    CHECK(std::abs(values[1 + i] - expected[i]) < (i < 13 ? 1e-5 : 0.05));
    CHECK(values[37 + i] == 0);
  }
  CHECK(std::abs(values[19] + 1) < 1e-5);
  CHECK(values[18 + 13] == 1);
  CHECK(Encoding::from_json(data.encoding.to_json(), "e.json").inputs[0].shape() == Shape{18});
}

TEST_CASE("a date gives only the cycles that the training rows go round") {
  const auto hours = [](int i) { return fmt::format("2024-03-{:02} {}:00", 1 + i / 24, i % 24); };
  CHECK(width_of_dates(hours) == 1 + 6);
  CHECK(width_of_dates([](int i) {
          return fmt::format("2024-{:02}-{:02}", 1 + i / 28, 1 + i % 28);
        }) == 1 + 7);
  CHECK(width_of_dates([](int i) { return fmt::format("{}-{:02}", 2000 + i / 12, 1 + i % 12); }) ==
        1 + 4);
  CHECK(width_of_dates(hours, ", calendar: false") == 1);
}
