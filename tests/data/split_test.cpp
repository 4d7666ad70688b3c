#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "prepared.hpp"
#include "support/catch.hpp"

using namespace netkiln;
using namespace netkiln::test;

namespace {

/// Rows whose one input is their position.
PreparedData split_line(const std::string& split) {
  return prepared("dataset: {type: polynomial, coefficients: [0], range: [0, 99], points: 100}\n" +
                  as_numbers + "split: " + split);
}

/// A table that is sorted by class, with so many rows of each.
std::string sorted_classes(const std::vector<int>& sizes) {
  std::string text = "x,y\n";
  for (std::size_t label = 0; label < sizes.size(); ++label) {
    for (int i = 0; i < sizes[label]; ++i) {
      text += fmt::format("{},c{}\n", text.size(), label);
    }
  }
  return text;
}

std::set<float> different(const std::vector<float>& values) {
  return {values.begin(), values.end()};
}

}  // namespace

TEST_CASE("every row is in exactly one split, of the size asked for") {
  const PreparedData data = split_line(
      fmt::format("{{validation: 0.2, test: 7, method: {}}}", GENERATE("random", "first", "last")));
  CHECK(data.find("validation")->rows() == 20);
  CHECK(data.find("test")->rows() == 7);
  CHECK(data.find("train")->rows() == 73);
  std::set<float> rows;
  for (const char* split : {"train", "validation", "test"}) {
    rows.merge(different(inputs_of(data, split)));
  }
  CHECK(rows.size() == 100);
}

TEST_CASE("first and last take the test rows from the very end") {
  const PreparedData first = split_line("{validation: 2, test: 1, method: first}");
  CHECK(inputs_of(first, "test") == std::vector<float>{0});
  CHECK(inputs_of(first, "validation") == std::vector<float>{1, 2});
  const PreparedData last = split_line("{validation: 2, test: 1, method: last}");
  CHECK(inputs_of(last, "test") == std::vector<float>{99});
  CHECK(inputs_of(last, "validation") == std::vector<float>{97, 98});
}

TEST_CASE("the test rows depend on the split's seed, and on nothing else") {
  const auto test_rows = [](const std::string& split) {
    const PreparedData data = split_line(split);
    return inputs_of(data, "test");
  };
  CHECK(test_rows("{test: 10}") == test_rows("{test: 10, validation: 30}\nseed: 5"));
  CHECK(test_rows("{test: 10}") == test_rows("{test: 10, folds: 3, fold: 2}"));
  CHECK(test_rows("{test: 10}") != test_rows("{test: 10, seed: 1}"));
}

TEST_CASE("the folds divide the rows that testing leaves") {
  const char* method = GENERATE("random", "last");
  std::set<float> rows;
  for (int fold = 0; fold < 3; ++fold) {
    const PreparedData data =
        split_line(fmt::format("{{test: 10, folds: 3, fold: {}, method: {}}}", fold, method));
    CHECK(data.find("validation")->rows() == 30);
    rows.merge(different(inputs_of(data, "validation")));
  }
  CHECK(rows.size() == 90);
}

TEST_CASE("in a file sorted by class, every split has every class with enough rows") {
  const std::string split =
      fmt::format("split: {{validation: 0.1, test: 0.1, seed: {}}}", GENERATE(0, 1, 2));
  const PreparedData data = prepared_table(sorted_classes({120, 74, 3, 2, 1}), as_classes + split);
  CHECK(different(targets_of(data, "train")) == std::set<float>{0, 1, 2, 3, 4});
  CHECK(different(targets_of(data, "test")) == std::set<float>{0, 1, 2, 3});
  CHECK(different(targets_of(data, "validation")) == std::set<float>{0, 1, 2});
  CHECK(std::ranges::count(targets_of(data, "test"), 0) == 11);
  CHECK_THAT(said_of(data), has_text("no validation row has the class 'c3', 'c4'"));
}

TEST_CASE("folds hold the classes in proportion") {
  const PreparedData data =
      prepared_table(sorted_classes({40, 8}),
                     as_classes + fmt::format("split: {{folds: 4, fold: {}}}", GENERATE(0, 3)));
  CHECK(std::ranges::count(targets_of(data, "validation"), 0) == 10);
  CHECK(std::ranges::count(targets_of(data, "validation"), 1) == 2);
}

TEST_CASE("rows with the same id or group stay in one split") {
  std::string table = "patient,x,y\n";
  for (int row = 0; row < 90; ++row) {
    table += fmt::format("p{0},{1},{0}\n", row * row % 47, row);
  }
  const bool by_id = GENERATE(true, false);
  const std::string split =
      fmt::format("split: {{test: 0.2, {}{}}}", GENERATE("validation: 0.2", "folds: 3"),
                  by_id ? "" : ", group: patient");
  const PreparedData data = prepared_table(table, as_numbers + split, by_id ? ", id: patient" : "");
  CHECK(data.encoding.inputs[0].shape() == Shape{1});
  CHECK(std::abs(data.find("test")->rows() - 18) <= 2);
  // The target tells the patient, and there are 24 squares modulo 47.
  CHECK(different(targets_of(data, "train")).size() +
            different(targets_of(data, "validation")).size() +
            different(targets_of(data, "test")).size() ==
        24);
}

TEST_CASE("a split that cannot be made is refused at its key") {
  CHECK_THROWS_WITH(split_line("{test: 60, validation: 40}"),
                    has_text("test.yaml:3:") && has_text("none to train on"));
  CHECK_THROWS_WITH(split_line("{test: 1, method: stratified}"), has_text("needs a class"));
  CHECK_THROWS_WITH(split_line("{test: 1, group: a}"), has_text("no columns"));
  CHECK_THROWS_WITH(split_line("{folds: 101}"), has_text("cannot fill 101 folds"));
  const std::string table = sorted_classes({3, 3});
  CHECK_THROWS_WITH(prepared_table(table, as_classes + "split: {test: 2}", "", table),
                    has_text("its own test set"));
  CHECK_THROWS_WITH(prepared_table(table, as_classes + "split: {group: z}"),
                    has_text("test.yaml:3:") && has_text("no column 'z'"));
}
