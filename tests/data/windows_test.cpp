#include <fmt/format.h>

#include "prepared.hpp"
#include "support/catch.hpp"

using namespace netkiln;
using namespace netkiln::test;

namespace {

PreparedData prepared_series(const std::string& table, const std::string& options,
                             const std::string& split) {
  const Scratch scratch;
  scratch.write("t.csv", table);
  return prepared(
      fmt::format("dataset: {{type: series, path: t.csv, target: y, {}}}\nsplit: {}\n{}", options,
                  split, as_numbers),
      scratch.path());
}

/// "1 2 3 > 4 5; " for each window of one channel, in the data's units.
std::string windows_of(const PreparedData& data, const std::string& split) {
  const TargetEncoding& target = data.encoding.targets[0];
  const auto words = [&target](const std::vector<float>& values, Index row, Index width) {
    std::string text;
    for (const float value : std::span(values).subspan(row * width, width)) {
      text += fmt::format("{:.0f} ", value * target.scale[0] + target.offset[0]);
    }
    return text;
  };
  std::string text;
  for (Index row = 0; row < data.find(split)->rows(); ++row) {
    text += words(inputs_of(data, split), row, data.encoding.inputs[0].shape().size()) + "> " +
            words(targets_of(data, split), row, target.shape.size());
    text.insert(text.size() - 1, ";");
  }
  return text;
}

std::string counting_series(int count) {
  return rows_of(
      "t,y\n", [](int i) { return fmt::format("{0},{0}", i + 1); }, count);
}

}  // namespace

TEST_CASE("a window looks back across a split's border, and no target is in two splits") {
  const PreparedData data =
      prepared_series(counting_series(11), "window: 3, horizon: 2", "{validation: 2, test: 3}");
  CHECK(windows_of(data, "train") == "1 2 3 > 4 5; 2 3 4 > 5 6; ");
  CHECK(windows_of(data, "validation") == "4 5 6 > 7 8; ");
  CHECK(windows_of(data, "test") == "6 7 8 > 9 10; 7 8 9 > 10 11; ");
  CHECK(data.encoding.targets[0].offset[0] == 3.5);
}

TEST_CASE("a refit trains up to the test split, and keeps that") {
  const PreparedData data = prepared_series(counting_series(9), "window: 3, horizon: 2",
                                            "{validation: 2, test: 2, train_on_validation: true}");
  CHECK(windows_of(data, "train") == "1 2 3 > 4 5; 2 3 4 > 5 6; 3 4 5 > 6 7; ");
  CHECK(data.find("validation") == nullptr);
  CHECK(windows_of(data, "test") == "5 6 7 > 8 9; ");
}

TEST_CASE("several series are cut at the same time, and no window reaches into another") {
  const PreparedData data = prepared_series(
      "t,shop,y\n1,a,11\n2,a,12\n3,a,13\n4,a,14\n5,a,15\n3,b,23\n4,b,24\n5,b,25\n1,c,31\n2,c,32\n3,"
      "c,"
      "33\n5,d,45\n",
      "id: shop, window: 2, steps: rows, scale: shared", "{test: 3}");
  CHECK(windows_of(data, "train") == "11 12 > 13; 12 13 > 14; 31 32 > 33; ");
  CHECK(windows_of(data, "test") == "13 14 > 15; 23 24 > 25; ");
  CHECK_THAT(said_of(data), has_text("left out 1 series with fewer than 3 rows: 'd'"));
}

TEST_CASE("series that end at different times may each be cut from their own end") {
  const PreparedData data =
      prepared_series("t,shop,y\n1,a,11\n2,a,12\n3,a,13\n4,a,14\n3,b,23\n4,b,24\n5,b,25\n6,b,26\n",
                      "id: shop, window: 2, scale: shared", "{cut: own_end, test: 1}");
  CHECK(windows_of(data, "train") == "11 12 > 13; 23 24 > 25; ");
  CHECK(windows_of(data, "test") == "12 13 > 14; 24 25 > 26; ");
}

TEST_CASE("a missing target leaves out its step alone, and a gap in time gets a note") {
  const PreparedData data = prepared_series("t,y\n1,1\n2,2\n3,NA\n4,4\n9,5\n",
                                            "window: 2, horizon: 2, steps: rows", "{}");
  CHECK(windows_of(data, "train") == "1 2 > nan 4; 2 2 > 4 5; ");
  CHECK_THAT(said_of(data), has_text("1 gap, first after 4"));
}

TEST_CASE("a series' targets are its first channels, and categories follow as one-hot ones") {
  const PreparedData data = prepared_series(
      rows_of(
          "wind,x,y\n",
          [](int i) { return fmt::format("{},NA,{}", i % 2 == 0 ? "N" : "S", i % 2 * 2); }, 6),
      "window: 2", "{}");
  CHECK(data.encoding.inputs[0].shape() == Shape{2, 4});
  const std::vector<float> inputs = inputs_of(data, "train");
  CHECK(std::vector(inputs.begin(), inputs.begin() + 8) ==
        std::vector<float>{-1, 1, 0, 0, 1, 0, 1, 0});
}

TEST_CASE("a split too short for a window says so") {
  CHECK_THROWS_WITH(prepared_series(counting_series(30), "window: 3, horizon: 6", "{test: 5}"),
                    has_text("the test split has 5 rows") && has_text("horizon of 6"));
  CHECK_THROWS_WITH(prepared_series(counting_series(30), "window: 30", "{}"),
                    has_text("the training split has 30 rows"));
  CHECK_THROWS_WITH(
      prepared_series(counting_series(9) + "10,\n11,\n", "window: 3, steps: rows", "{test: 2}"),
      has_text("no window of them has its target"));
}

TEST_CASE("a sequence's channels are standardized on the training cases alone") {
  const Scratch scratch;
  const std::string header = "@classLabel true a b\n@data\n";
  scratch.write("train.ts", header + "1,3,?:5,5,5:a\n1,3:5,5:b\n");
  scratch.write("test.ts", header + "?,100:7,7:a\n");
  const PreparedData data = prepared(
      "dataset: {type: ts, path: train.ts, test_path: test.ts}\n" + as_classes, scratch.path());
  CHECK(data.encoding.inputs[0].is_uneven());
  CHECK(inputs_of(data, "train") == std::vector<float>{-1, 0, 1, 0, 1, 0, -1, 0, 1, 0, 0, 0});
  CHECK(inputs_of(data, "test") == std::vector<float>{0, 2, 98, 2, 0, 0});
}
