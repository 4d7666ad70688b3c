#include <fmt/format.h>

#include "trained_run.hpp"

using namespace netkiln::test;

namespace {

/// The test figures of what `init` writes for the table.
nlohmann::json untouched_figures(const TrainedRun& run, const std::string& table) {
  run.write("t.csv", table);
  run.output("init t.csv --target last --out e.yaml");
  run.output("run e.yaml --out run --quiet");
  return run.info()["metrics"]["test"];
}

std::string written_for(const std::string& table, const std::string& arguments = "") {
  const TrainedRun run;
  run.write("t.csv", table);
  return run.output("init t.csv --target last " + arguments);
}

std::string two_numbers(int rows) {
  return rows_of(
      "a,b,y\n",
      [](int i) {
        return fmt::format("{},{},{}", noise(i), noise(i, 1), noise(i) > 0 ? "p" : "q");
      },
      rows);
}

}  // namespace

TEST_CASE("init writes an ensemble or with --quick one network, and says how long it trains") {
  const std::string table = two_numbers(1000);
  CHECK_THAT(written_for(table), has_text("bins: 16") && has_text("number_embedding") &&
                                     has_text("type: ensemble") && has_text("member_linear"));
  CHECK_THAT(written_for(table, "--quick"), has_text("units: 256") && !has_text("ensemble"));
  const Scratch scratch;
  scratch.write("t.csv", table);
  CHECK_THAT(scratch.netkiln("init t.csv --target y --threads 1").err,
             has_text("training will take") && has_text("on 1 thread"));
}

TEST_CASE("init's model follows a sharp step in one column, beside a category") {
  const TrainedRun run;
  const auto row = [](int i) {
    return fmt::format("{},{},k{},{}", noise(i), noise(i, 1), i % 3,
                       (noise(i) > 0.3 ? 10 : 0) + i % 3 + noise(i, 2) / 10);
  };
  CHECK(untouched_figures(run, rows_of("a,b,kind,y\n", row, 300))["r2"].get<double>() > 0.9);
  CHECK(run.output("predict run --feed a=1 b=0 kind=k2").starts_with("prediction\n1"));
}

TEST_CASE("init's model finds a faint sign in more columns than rows, which all move together") {
  std::string header;
  for (int column = 0; column < 300; ++column) {
    header += fmt::format("w{},", column);
  }
  const auto row = [](int i) {
    std::string cells;
    for (int column = 0; column < 300; ++column) {
      const double sign = column / 10 == i % 4 ? 0.1 : 0;
      cells += fmt::format("{:.4f},", noise(i) + sign + noise(i, column + 1) / 200);
    }
    return cells + fmt::format("c{}", i % 4);
  };
  const TrainedRun run;
  CHECK(untouched_figures(run, rows_of(header + "y\n", row, 60))["accuracy"].get<double>() > 0.8);
  CHECK_THAT(run.read("e.yaml"), has_text("a linear model"));
}

TEST_CASE("init's model learns from a dozen rows") {
  const TrainedRun run;
  untouched_figures(run, two_numbers(12));
  CHECK(run.info()["metrics"]["train"]["accuracy"] == 1);
}

TEST_CASE("an ensemble predicts the mean of its members' probabilities, and has that mean's loss") {
  const TrainedRun run;
  run.write("t.csv", two_numbers(40));
  run.write("e.yaml", R"(dataset: {type: csv, path: t.csv, target: y}
model: {layers: [{type: ensemble, members: 3}, {type: member_linear, name: each, units: auto}]}
loss: softmax_cross_entropy
optimizer: sgd)");
  run.output("run e.yaml --out run --quiet");
  const std::string scores = run.output("predict run --layer each --input t.csv");
  double mean = 0;
  for (int member = 0; member < 3; ++member) {
    const auto score = [&](int i) { return std::stod(csv_column(scores, 2 * member + i).at(1)); };
    mean += 1 / (1 + std::exp(score(1) - score(0))) / 3;
  }
  const std::string answers = run.output("predict run --loss --input t.csv");
  CHECK(answers.starts_with("prediction,p_p,p_q,loss\n"));
  CHECK(std::stod(csv_column(answers, 1).at(1)) == Approx(mean).margin(1e-5));
  CHECK(std::stod(csv_column(answers, 3).at(1)) ==
        Approx(-std::log(noise(0) > 0 ? mean : 1 - mean)).margin(1e-5));
  CHECK_THAT(run.refusal("check e.yaml model.layers.each.units=5"),
             has_text("member_linear layer of 'units: auto'"));
  CHECK_THAT(run.refusal("check e.yaml 'model.layers=[{type: member_linear, units: auto}]'"),
             has_text("put an 'ensemble' layer above it"));
}
