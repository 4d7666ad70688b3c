#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "prepared.hpp"
#include "support/catch.hpp"
#include "support/hash.hpp"
#include "support/paths.hpp"

using namespace netkiln;
using namespace netkiln::test;

TEST_CASE("scaling, imputing and categories are fitted on the training rows alone") {
  const PreparedData data =
      prepared_table("x,town,y\n1,a,10\n5,b,30\n?,b,10\nNA,,30\n103,c,520\n,a,20\n",
                     as_numbers + "split: {test: 2, method: last}");
  // x has mean 3 and deviation 2, then its mark for missing, then the towns b, a and none. The test
  // row's 103 is held at 7, half the range above the training rows.
  CHECK(inputs_of(data, "train") ==
        std::vector<float>{-1, 0, 0, 1, 0, 1, 0, 1, 0, 0, 0, 1, 1, 0, 0, 0, 1, 0, 0, 1});
  CHECK(inputs_of(data, "test") == std::vector<float>{2, 0, 0, 0, 0, 0, 1, 0, 1, 0});
  CHECK(targets_of(data, "test") == std::vector<float>{50, 0});
  CHECK_THAT(said_of(data), has_text("3 missing, imputed"));
}

TEST_CASE("a constant or empty column gives zeros, and a large offset costs no precision") {
  const PreparedData data =
      prepared_table("c,e,y\n0.1,,1000000000001\n0.1,,1000000000003\n", as_numbers);
  CHECK(inputs_of(data, "train") == std::vector<float>{0, 0, 0, 0});
  CHECK(targets_of(data, "train") == std::vector<float>{-1, 1});
}

TEST_CASE("only the commonest categories get inputs") {
  const PreparedData data =
      prepared_table("t,y\na,1\nb,2\nc,3\nc,4\nb,5\nc,6\n", as_numbers, ", max_categories: 2");
  CHECK(data.encoding.inputs[0].columns[0]->column().texts == std::vector<std::string>{"c", "b"});
}

TEST_CASE("bins rise from 0 to 1 between quantiles") {
  const PreparedData data = prepared_table("x,y\n0,1\n1,2\n2,3\n6,4\n10,5\n", as_numbers,
                                           ", bins: 2", "x,y\n4,1\n-5,1\n");
  const std::vector<float> inputs = inputs_of(data, "test");
  REQUIRE(inputs.size() == 6);
  CHECK(std::vector{inputs[1], inputs[2], inputs[4], inputs[5]} ==
        std::vector<float>{1, 0.25, 0, 0});
}

TEST_CASE("a row with no target is left out and counted") {
  const PreparedData data =
      prepared_table("x,y\n1,7\n2,\n3,NA\n5,9\n", GENERATE(as_classes, as_numbers));
  CHECK(inputs_of(data, "train") == std::vector<float>{-1, 1});
  CHECK_THAT(said_of(data), has_text("left out 2 rows with no target"));
}

TEST_CASE("numeric labels sort as numbers and keep their spelling") {
  const PreparedData data = prepared_table("x,y\n1,10\n2,+1\n3,-1\n4,2\n5,10.0\n", as_classes);
  CHECK(data.encoding.targets[0].targets.classes ==
        std::vector<std::string>{"-1", "+1", "2", "10"});
  CHECK(targets_of(data, "train") == std::vector<float>{3, 1, 0, 2, 3});
  CHECK(prepared_table("x,y\n1,2.1\n2,2.10\n", as_classes)
            .encoding.targets[0]
            .targets.class_count() == 2);
}

TEST_CASE("a class that only the test file has keeps the numbers, and is named") {
  const PreparedData data = prepared_table("x,y\n1,b\n2,c\n", as_classes, "", "x,y\n3,c\n4,a\n");
  CHECK(targets_of(data, "train") == std::vector<float>{1, 2});
  CHECK(targets_of(data, "test") == std::vector<float>{2, 0});
  CHECK_THAT(said_of(data), has_text("no training row has the class 'a'"));
}

TEST_CASE("labels that a test file spells otherwise need a mapping") {
  const auto load = [](const std::string& options) {
    return prepared_table("x,y\n1,a\n2,b\n", as_classes, options, "3,b.\n4,a.\n");
  };
  CHECK_THROWS_WITH(load(""), has_text("differ only in spelling") && has_text("dataset.labels"));
  CHECK(targets_of(load(", labels: {a.: a, b.: b}"), "test") == std::vector<float>{1, 0});
}

TEST_CASE("classes that differ only in spelling get a warning until they are mapped") {
  const std::string table = "x,y\n1,Yes\n2,no\n3,yes\n";
  CHECK_THAT(said_of(prepared_table(table, as_classes)), has_text("'Yes' and 'yes' are different"));
  const PreparedData mapped = prepared_table(table, as_classes, ", labels: {Yes: yes}");
  CHECK(mapped.encoding.targets[0].targets.class_count() == 2);
  CHECK(mapped.warnings.empty());
}

TEST_CASE("a row of empty cells is named if rows of data follow it") {
  CHECK_THAT(said_of(prepared_table("x,y\n1,2\n,\n3,4\n,\n", as_numbers)),
             has_text("t.csv, first line 3"));
  CHECK_THAT(said_of(prepared_table("x,y\n1,2\n\n3,4\n", as_numbers)),
             has_text("t.csv, first line 3"));
  CHECK_THAT(said_of(prepared_table(",\nx,y\n1,2\n3,4\n\n,\n", as_numbers)),
             !has_text("all empty"));
}

TEST_CASE("targets that do not suit the loss are refused") {
  CHECK_THROWS_WITH(prepared_table("x,y\n1,a\n2,b\n", as_numbers),
                    has_text("t.csv:2:") && has_text("softmax_cross_entropy"));
  CHECK_THROWS_WITH(prepared_table("x,y\n1,a\n2,a\n", as_classes), has_text("two classes"));
  CHECK_THROWS_WITH(prepared("dataset: {type: polynomial, coefficients: [0, 1]}\n" + as_classes),
                    has_text("100 different values"));
  CHECK_THROWS_WITH(
      prepared(
          "dataset: {type: inline, inputs: [1], targets: [[0, 2]]}\nloss: sigmoid_cross_entropy"),
      has_text("from 0 to 1"));
}

TEST_CASE("an encoding comes back from its JSON exactly") {
  const Encoding fitted = prepared_table("x,t,y\n0.1,\"é\"\"\",0.3\n0.7,b,1e-7\n,b,5\n0.9,c,1\n",
                                         as_numbers, ", bins: 2")
                              .encoding;
  const Encoding read = Encoding::from_json(fitted.to_json(), "encoding.json");
  CHECK(read.to_json() == fitted.to_json());
  CHECK(read.targets[0].scale == fitted.targets[0].scale);
  CHECK(read.inputs[0].columns[1]->column().texts == std::vector<std::string>{"b", "é\"", "c"});
  nlohmann::json wider = nlohmann::json::parse(fitted.to_json());
  wider["input_shape"] = {99};
  CHECK_THROWS_WITH(Encoding::from_json(wider.dump(), "e.json"), has_text("damaged"));
}

TEST_CASE("a polynomial has its values and its noise, and its targets are not scaled") {
  const std::string curve = as_numbers + "dataset: {type: polynomial, coefficients: [-0.5, 0, 1], ";
  CHECK(targets_of(prepared(curve + "range: [0, 2], points: 3}"), "train") ==
        std::vector<float>{-0.5, 0.5, 3.5});
  const PreparedData noisy = prepared(curve + "points: 4000, noise: 0.05}");
  const std::vector<float> x = inputs_of(noisy, "train");
  const std::vector<float> y = targets_of(noisy, "train");
  double squares = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    squares += std::pow(y[i] - (x[i] * x[i] - 0.5), 2);
  }
  CHECK(std::sqrt(squares / 4000) == Approx(0.05).epsilon(0.05));
}

TEST_CASE("inline rows have a shape and labels") {
  const PreparedData data = prepared(
      as_classes + "dataset: {type: inline, inputs: [[[1, 2]], [[3, 4]]], targets: [yes, no]}");
  CHECK(data.encoding.inputs[0].shape() == Shape{1, 2});
  CHECK(data.encoding.targets[0].targets.classes == std::vector<std::string>{"no", "yes"});
  CHECK(inputs_of(data, "train") == std::vector<float>{1, 2, 3, 4});
  CHECK_THROWS_WITH(
      prepared(as_numbers + "dataset: {type: inline, inputs: [[1, 2], [3]], targets: [1, 2]}"),
      has_text("test.yaml:2:") && has_text("same shape"));
}

TEST_CASE("bytes are scaled as they are gathered, one-hot rows are classes, and files are hashed") {
  const auto folder = source_folder() / "tests/formats/fixtures";
  const PreparedData data =
      prepared(as_classes + "dataset: {type: npz, path: stored.npz, scale: 0.5}", folder);
  std::vector<float> inputs(12);
  data.find("train")->gather_input(0, std::vector<Index>{3, 0}, {inputs.data(), 2, 6});
  CHECK(inputs == std::vector<float>{9, 9.5, 10, 10.5, 11, 11.5, 0, 0.5, 1, 1.5, 2, 2.5});
  CHECK(targets_of(data, "train") == std::vector<float>{0, 1, 1, 0});
  REQUIRE(data.files.size() == 1);
  CHECK(data.files[0].option == "path");
  CHECK(data.files[0].sha256 == sha256_of_path(folder / "stored.npz"));
}

TEST_CASE("MNIST has its published rows") {
  real_data("mnist");
  const PreparedData data =
      prepared(as_classes + "dataset: mnist\nsplit: {validation: 5, method: first}");
  CHECK(data.find("train")->rows() == 59'995);
  CHECK(data.find("test")->rows() == 10'000);
  CHECK(targets_of(data, "validation") == std::vector<float>{5, 0, 4, 1, 9});
  CHECK(std::ranges::max(inputs_of(data, "validation")) == 1);
}

TEST_CASE("categories that are spelled almost alike are named in a warning") {
  const auto said = [](const std::string& other) {
    return said_of(prepared_table("isle,y\nDream,1\nDream,2\n" + other + ",3\n", as_numbers));
  };
  const std::string respelled = GENERATE("DREAM", "Dream.", "Ｄｒｅａｍ");
  CHECK_THAT(said(respelled), has_text("in column 'isle', 'Dream' and '" + respelled +
                                       "' are different categories"));
  CHECK_THAT(said("Biscoe"), !has_text("different categories"));
}
