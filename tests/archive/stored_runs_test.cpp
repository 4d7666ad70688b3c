#include <sstream>

#include "archive/run.hpp"
#include "support/catch.hpp"
#include "support/runs.hpp"
#include "support/text.hpp"

// Never make the runs in format1/ to format3/ anew: that they still work is the promise to
// everyone who keeps a run.

namespace netkiln::test {
namespace {

/// The stored table may have only the first rows.
void check_same_answers(std::string actual, std::string expected) {
  std::ranges::replace(actual, '\n', ',');
  std::ranges::replace(expected, '\n', ',');
  std::istringstream found(actual);
  std::istringstream wanted(expected);
  REQUIRE_FALSE(expected.empty());
  for (std::string cell, other; std::getline(wanted, cell, ',');) {
    REQUIRE(std::getline(found, other, ','));
    if (cell.find_first_not_of("0123456789.-e") == std::string::npos) {
      CHECK(std::stod(other) == Approx(std::stod(cell)).epsilon(1e-5).margin(1e-4));
    } else {
      CHECK(other == cell);
    }
  }
}

/// Unpacks one of the archives that netkiln 0.1.0 wrote, and copies its first predictions.
void unpack_format_1(const Scratch& scratch, const std::string& name) {
  succeed(scratch, R"(cp "$SOURCE"/tests/archive/format1/packed/)" + name + ".* . && tar -xzf " +
                       name + ".tar.gz");
}

}  // namespace

TEST_CASE("a run of each format that stopped within an epoch opens, predicts and resumes") {
  const auto [format, figure] = GENERATE(table<std::string, std::string>(
      {{"1", "accuracy"}, {"2", "kind.accuracy"}, {"3", "accuracy"}}));
  const Scratch scratch;
  succeed(scratch,
          R"(cp -r "$SOURCE"/tests/archive/format)" + format + "/* . && netkiln verify run");
  const RunInfo stored = Run(scratch / "run").info();
  const std::string history = scratch.read("run/metrics.jsonl");
  REQUIRE(stored.status == RunStatus::interrupted);
  REQUIRE(std::to_string(stored.format) == format);

  // predictions.csv was computed from the stored weights with NumPy, or for format 3 by its
  // release.
  check_same_answers(succeed(scratch, "netkiln predict run --input rows.csv").out,
                     scratch.read("predictions.csv"));

  CHECK_THAT(succeed(scratch, "netkiln resume run").err,
             has_text("resumed after step " + with_commas(stored.steps)) && !has_text("warning"));
  const RunInfo resumed = Run(scratch / "run").info();
  CHECK(resumed.steps == stored.planned_steps);
  CHECK(resumed.metric("validation", figure).value() > 0.9);
  CHECK(scratch.read("run/metrics.jsonl").starts_with(history));
  succeed(scratch, "netkiln verify run && netkiln reproduce run");
}

TEST_CASE(
    "an archive of format 1 predicts as it did, is trained again alike, and can be lengthened") {
  // The plugin has a component of each kind, written for that release's SDK.
  const auto [name, input] = GENERATE(table<std::string, std::string>({{"table", "table.csv"},
                                                                       {"pictures", "pictures"},
                                                                       {"arrays", "arrays.npz"},
                                                                       {"plugin", "x.npy"}}));
  INFO(name);
  const Scratch scratch;
  unpack_format_1(scratch, name);
  check_same_answers(succeed(scratch, "netkiln predict --trust-plugins " + name +
                                          ".tar.gz --input " + name + "/data/" + input)
                         .out,
                     scratch.read(name + ".csv"));

  succeed(scratch, "netkiln reproduce " + name + ".tar.gz --out again");
  const RunInfo again = Run(scratch / "again").info();
  const RunInfo stored = Run(scratch / name).info();
  for (const SplitMetrics& split : stored.metrics) {
    for (const auto& [figure, value] : split.values) {
      CHECK(again.metric(split.split, figure).value() == Approx(value).epsilon(1e-4));
    }
  }
  succeed(scratch, "netkiln resume " + name + " training.epochs=3 && netkiln verify " + name +
                       " && netkiln run " + name + "/config.yaml --out long");
  CHECK(Run(scratch / name).info().metric("train", "loss").value() ==
        Approx(Run(scratch / "long").info().metric("train", "loss").value()).epsilon(1e-4));
}

TEST_CASE("each option that the migration sets keeps something that today's default would change") {
  const auto [name, change] = GENERATE(table<std::string, std::string>({
      {"table", "split.copies=together"},
      {"table", "preprocess.far_values=contain"},
      {"table", "positive=null"},
      {"table", "dataset.categorical=[]"},
      {"table", "dataset.numeric=[]"},
      {"table", "dataset.missing=[]"},
      {"table", "dataset.first_year=null"},
      {"table", "dataset.calendar=true"},
      {"pictures", "dataset.background=null"},
      {"pictures", "dataset.range=[]"},
      {"arrays", "preprocess.picture_targets=like_inputs"},
  }));
  INFO(change);
  const Scratch scratch;
  unpack_format_1(scratch, name);
  const auto result = [&, file = name + "/config.yaml "](const std::string& overrides,
                                                         const std::string& out) {
    succeed(scratch, "netkiln run " + file + overrides + " --out " + out);
    return scratch.read(out + "/encoding.json") + scratch.read(out + "/metrics.jsonl");
  };
  CHECK(result("", "kept") != result("'" + change + "'", "changed"));
}

TEST_CASE(
    "a run of format 1 that misread its data still predicts, and reproduce says why it differs") {
  const auto [name, input, cause] = GENERATE(table<std::string, std::string, std::string>({
      {"misread", "misread.csv",
       "had 22 rows in its train split, and its data is now read as having 21"},
      {"rounded", "rounded.csv", "read column 't' as mean 1.7e+09, std 1,"},
      {"tags", "tags.npz", "metrics compared scores"},
  }));
  const Scratch scratch;
  unpack_format_1(scratch, name);
  check_same_answers(
      succeed(scratch, "netkiln predict " + name + " --input " + name + "/data/" + input).out,
      scratch.read(name + ".csv"));
  const Outcome outcome = scratch.netkiln("reproduce " + name + ".tar.gz");
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.out, has_text(cause) && has_text("\ndifferent\n"));
}

TEST_CASE("a language model of format 3 keeps its tokens") {
  const std::string tokens = GENERATE("characters", "words");
  const Scratch scratch;
  succeed(scratch, R"(tar -xzf "$SOURCE"/tests/archive/format3/packed/)" + tokens + ".tar.gz");
  succeed(scratch, "netkiln generate story --prompt 'the cat' && netkiln reproduce story");
  succeed(scratch, "netkiln resume story training.steps=8");
}

TEST_CASE("a run of format 2 keeps the names that it took from the lower of two header rows") {
  const Scratch scratch;
  succeed(scratch, R"(tar -xzf "$SOURCE"/tests/archive/format2/packed/headers.tar.gz)");
  succeed(scratch, "netkiln predict headers --input headers/data/headers.csv");
  CHECK_THAT(succeed(scratch, "netkiln reproduce headers").out, has_text("\nidentical\n"));
  succeed(scratch, "netkiln resume headers training.steps=30");
  succeed(scratch, "netkiln run headers/config.yaml dataset.header_rows=null --out joined");
  CHECK_THAT(scratch.read("joined/encoding.json"), has_text("Outlet Temp"));
}

TEST_CASE("a run of format 2 that took subtotals for data predicts, and reproduce names them") {
  const Scratch scratch;
  succeed(scratch, R"(tar -xzf "$SOURCE"/tests/archive/format2/packed/subtotals.tar.gz)");
  succeed(scratch, "netkiln predict subtotals --input subtotals/data/subtotals.csv");
  CHECK_THAT(scratch.netkiln("reproduce subtotals").out,
             has_text("rows of totals ('North Total'") && has_text("\ndifferent\n"));
}

}  // namespace netkiln::test
