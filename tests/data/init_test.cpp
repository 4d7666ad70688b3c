#include <fmt/format.h>

#include <functional>

#include "support/catch.hpp"
#include "support/scratch.hpp"

using namespace netkiln::test;

namespace {

std::string rows_of(const std::string& header, const std::function<std::string(int)>& row,
                    int count = 120) {
  std::string text = header;
  for (int i = 0; i < count; ++i) {
    text += row(i) + '\n';
  }
  return text;
}

/// The experiment that `init` writes, once `check` has accepted it.
std::string initialized(const Scratch& scratch, const std::string& arguments) {
  const Outcome outcome =
      scratch.netkiln("init " + arguments + " --out e/e.yaml && netkiln check e/e.yaml");
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  return scratch.read("e/e.yaml");
}

std::string initialized_table(const std::string& table, const std::string& arguments = "") {
  const Scratch scratch;
  scratch.write("t.csv", table);
  return initialized(scratch, "t.csv --target last " + arguments);
}

}  // namespace

TEST_CASE("init leaves out names and ids, and says so") {
  const std::string text =
      initialized_table(rows_of("PatientID,name,store_id,income,town,y\n", [](int i) {
        return fmt::format("{},n{},{},{},t{},{}", i / 3, i % 100, i % 4, 1000 + i * 7919 % 9973,
                           i % 3, i % 2);
      }));
  CHECK_THAT(text, has_text("path: ../t.csv") && has_text("id: PatientID  #") &&
                       has_text("ignore: [name]  # left out") &&
                       has_text("categorical: [store_id, town]") && !has_text("income"));
}

TEST_CASE("init tells classes from a quantity") {
  const auto text_for = [](const std::function<int(int)>& target,
                           const std::string& arguments = "") {
    return initialized_table(
        rows_of("x,y\n", [&](int i) { return fmt::format("{}.5,{}", i, target(i)); }), arguments);
  };
  CHECK_THAT(text_for([](int i) { return 2 + i % 2 * 2; }), has_text("loss: softmax"));
  CHECK_THAT(text_for([](int i) { return i % 20; }), has_text("loss: softmax"));
  CHECK_THAT(text_for([](int i) { return i * i / 500; }), has_text("loss: mse"));
  CHECK_THAT(text_for([](int i) { return i % 5; }, "--task numbers"), has_text("loss: mse"));
}

TEST_CASE("init holds out the latest of rows that are in order of date") {
  const auto text_for = [](const std::function<int(int)>& year) {
    return initialized_table(rows_of(
        "day,x,y\n", [&](int i) { return fmt::format("{}-03-01,{},{}", year(i), i % 7, i % 2); }));
  };
  CHECK_THAT(text_for([](int i) { return 1900 + i; }),
             has_text("method: last  # the rows are in order of date"));
  CHECK_THAT(text_for([](int i) { return 2020 - i; }), has_text("method: first"));
  CHECK_THAT(text_for([](int i) { return 1900 + i % 50; }), !has_text("method"));
}

TEST_CASE("init keeps the user's settings, and any name stays text") {
  const std::string text =
      initialized_table(rows_of("\"a: #\n[\";K\xF6ln;null\n",
                                [](int i) { return fmt::format("t{};{},5;{}", i % 3, i, i % 2); }),
                        "dataset.encoding=latin1");
  CHECK_THAT(text, has_text("encoding: latin1") && has_text("decimal: comma"));
}

TEST_CASE("init maps the labels that a test file spells otherwise") {
  const Scratch scratch;
  scratch.write(
      "a", rows_of("", [](int i) { return fmt::format("0.{}, {}", i, i % 2 == 0 ? "no" : ">5"); }));
  scratch.write("b", "|title\n1.5, no.\n2.5, >5.\n");
  CHECK_THAT(
      initialized(scratch, "a --target 2 --test b"),
      has_text("labels: {") && has_text("spells labels differently") && !has_text("  test:"));
}

TEST_CASE("init takes pictures and arrays without a target") {
  const Scratch pictures;
  REQUIRE(pictures
              .shell("mkdir -p p/a p/b && cp \"$SOURCE\"/tests/formats/fixtures/*.png p/a && cp "
                     "\"$SOURCE\"/tests/formats/fixtures/*.jpg p/b")
              .status == 0);
  CHECK_THAT(initialized(pictures, "p"), has_text("size: [12, 20]") && has_text("conv2d"));
  CHECK_THAT(initialized(Scratch(), "\"$SOURCE\"/tests/formats/fixtures/stored.npz"),
             has_text("scale: 0.04") && has_text("loss: softmax"));
}

TEST_CASE("init never overwrites a file, and writes none for bad input") {
  const Scratch scratch;
  scratch.write("t.csv", "x,y\n1,a\n2,b\n");
  CHECK(scratch.netkiln("init t.csv --target y --out t.csv").status == 2);
  CHECK(scratch.read("t.csv") == "x,y\n1,a\n2,b\n");
  for (const std::string arguments :
       {"", "--target z", "--target y", "--target y dataset.nope=1"}) {
    CHECK(scratch.netkiln("init t.csv --out e.yaml " + arguments).status == 2);
  }
  CHECK_FALSE(std::filesystem::exists(scratch / "e.yaml"));
}
