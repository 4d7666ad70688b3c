#include <fmt/format.h>

#include "prepared.hpp"
#include "support/catch.hpp"

using namespace netkiln;
using namespace netkiln::test;

namespace {

/// Three columns of noise that depend on `kind` alone, which is also the target.
std::string row_of_kind(int kind) {
  return fmt::format("{},{},{},{}", noise(kind), noise(kind, 1), noise(kind, 2), kind);
}

/// How many of a split's targets the training rows have too.
Index shared_targets(const PreparedData& data, const std::string& split) {
  const std::vector<float> train = targets_of(data, "train");
  return std::ranges::count_if(targets_of(data, split),
                               [&](float target) { return std::ranges::count(train, target) > 0; });
}

const std::string held_out = as_numbers + "split: {validation: 0.2, test: 0.2";

}  // namespace

TEST_CASE("copies of a row stay in one split, unless that is turned off") {
  const std::string table = rows_of(
      "a,b,c,y\n", [](int i) { return row_of_kind(i * 7 % 50); }, 200);
  const PreparedData data = prepared_table(table, held_out + '}');
  CHECK(shared_targets(data, "test") + shared_targets(data, "validation") == 0);
  CHECK(data.find("test")->rows() == 40);
  CHECK(data.warnings.empty());
  const PreparedData apart =
      prepared_table(table, held_out + GENERATE(", copies: apart}", ", method: last}"));
  CHECK(shared_targets(apart, "test") > 30);
  CHECK_THAT(said_of(apart), has_text("of the 40 test rows repeat the inputs of a training row"));
}

TEST_CASE("texts that differ only in letter case and spaces are copies") {
  const std::string table = rows_of(
      "note,y\n",
      [](int i) {
        return fmt::format("{} {},{}", i < 50 ? "item no." : "ITEM  No.", i % 50, i % 50);
      },
      100);
  const PreparedData data = prepared_table(table, held_out + '}', ", text: [note]");
  CHECK(shared_targets(data, "test") + shared_targets(data, "validation") == 0);
}

TEST_CASE("rows that repeat by chance, or with other targets, are split like any others") {
  const auto cell = [](int i, int column, int count) {
    return Random(column, "cells").below(count, i);
  };
  const PreparedData few = prepared_table(
      rows_of(
          "a,b,y\n",
          [&](int i) { return fmt::format("{0},{1},{0}{1}", cell(i, 0, 8), cell(i, 1, 8)); }, 600),
      held_out + '}');
  CHECK(shared_targets(few, "test") > 110);
  CHECK(few.warnings.empty());
  const PreparedData towns = prepared_table(rows_of(
                                                "a,b,y\n",
                                                [](int i) {
                                                  return fmt::format("{},{},{}", noise(i % 40),
                                                                     noise(i % 40, 1), noise(i, 2));
                                                },
                                                400),
                                            held_out + '}');
  CHECK_THAT(said_of(towns), !has_text("duplicates") && !has_text("repeat"));
}

TEST_CASE("copies stay in one split though their targets disagree") {
  const auto row = [](int i) {
    return fmt::format("{},{},{}", noise(i % 150), noise(i % 150, 1), i % 150 + 1000 * (i / 150));
  };
  const std::string table = rows_of("a,b,y\n", row, 600);
  const auto leaked = [&table](const std::string& rule) {
    const PreparedData data = prepared_table(table, held_out + rule);
    const double scale = data.encoding.targets[0].scale.at(0);
    const std::vector<float> train = targets_of(data, "train");
    return std::ranges::count_if(targets_of(data, "test"), [&](float target) {
      return std::ranges::any_of(
          train, [&](float other) { return std::lround((other - target) * scale) % 1000 == 0; });
    });
  };
  CHECK(leaked("}") == 0);
  CHECK(leaked(", copies: same_target}") > 90);
}

TEST_CASE("a test file that repeats training rows is named, and its other rows are a split") {
  const std::string train = rows_of("a,b,c,y\n", row_of_kind, 100);
  const PreparedData data =
      prepared_table(train, as_numbers, "",
                     rows_of(
                         "a,b,c,y\n", [](int i) { return row_of_kind(90 + i); }, 25));
  REQUIRE(data.warnings.size() == 1);
  CHECK_THAT(data.warnings[0].message, has_text("10 of the 25 test rows repeat"));
  CHECK(data.find("test_unseen")->rows() == 15);
  CHECK(shared_targets(data, "test_unseen") == 0);
}

TEST_CASE("a test file that shares patients is named, but not one that numbers its rows anew") {
  const auto table = [](int first, int rows_each, int column) {
    return rows_of(
        "patient,x,y\n",
        [=](int i) {
          return fmt::format("p{},{},{}", first + i / rows_each, noise(i, column),
                             noise(i, column + 1));
        },
        40);
  };
  const PreparedData data =
      prepared_table(table(0, 4, 0), as_numbers, ", id: patient", table(7, 4, 2));
  CHECK_THAT(said_of(data),
             has_text("12 of the 40 test rows have the same 'patient' as a training row") &&
                 !has_text("stay in one split"));
  CHECK(data.find("test_unseen")->rows() == 28);
  CHECK(
      prepared_table(table(0, 1, 0), as_numbers, ", id: patient", table(0, 1, 2)).warnings.empty());
}

TEST_CASE("split.by holds out the latest days whole, whatever the file's order and its ids") {
  // The target is the day, of which there are 50 with three rows each.
  const std::string table = rows_of(
      "store,day,x,y\n",
      [](int i) {
        const int day = i * 17 % 50;
        return fmt::format("s{},{}-01-01,{},{}", i % 7, 1950 + day, noise(i), day);
      },
      150);
  const PreparedData data = prepared_table(
      table, as_numbers + "split: {validation: 20, test: 20, by: day}", ", id: store");
  CHECK(std::ranges::max(targets_of(data, "train")) <
        std::ranges::min(targets_of(data, "validation")));
  CHECK(std::ranges::max(targets_of(data, "validation")) <
        std::ranges::min(targets_of(data, "test")));
  CHECK(data.find("test")->rows() == 21);
  CHECK_THROWS_WITH(prepared_table(table, as_numbers + "split: {test: 20, by: store}"),
                    has_text("'store' must hold numbers"));
  CHECK_THROWS_WITH(
      prepared_table(table, as_numbers + "split: {test: 20, by: day, method: random}"),
      has_text("draws them by chance"));
}

TEST_CASE("a split of 1.0 is refused, and one of 1 is a row") {
  const std::string table = rows_of("a,b,c,y\n", row_of_kind, 10);
  CHECK_THROWS_WITH(prepared_table(table, as_numbers + "split: {validation: 1.0}"),
                    has_text("no row to train on"));
  CHECK(prepared_table(table, as_numbers + "split: {validation: 1}").find("validation")->rows() ==
        1);
}

TEST_CASE("measurements of one thing stay together, and so do copies of a few rows") {
  const int kinds = GENERATE(12, 60);
  const auto row = [kinds](int i) {
    return row_of_kind(i % kinds) + fmt::format(".{}", i / kinds % 3);
  };
  const PreparedData data = prepared_table(rows_of("a,b,c,y\n", row, 180), held_out + '}');
  for (const float target : targets_of(data, "test")) {
    CHECK(std::ranges::count(targets_of(data, "train"), std::floor(target)) == 0);
  }
}

TEST_CASE("split.by takes the parts of a date") {
  const auto row = [](int i) {
    return fmt::format("{},{},{}", 2000 + i * 7 % 120 / 12, 1 + i * 7 % 12, i * 7 % 120);
  };
  const PreparedData data = prepared_table(rows_of("year,month,y\n", row),
                                           as_numbers + "split: {test: 6, by: [year, month]}");
  const std::vector<float> train = targets_of(data, "train");
  CHECK(std::ranges::min(targets_of(data, "test")) > std::ranges::max(train));
}
