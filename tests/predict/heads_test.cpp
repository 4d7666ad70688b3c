#include <fmt/format.h>

#include "trained_run.hpp"

using namespace netkiln::test;

namespace {

/// `sales` is 1000 + 100 x and `churn` its sign. Each is missing in a third of the rows.
const TrainedRun& shop() {
  static const TrainedRun run;
  if (!std::filesystem::exists(run / "run")) {
    run.write("t.csv", rows_of("x,sales,churn\n", [](int i) {
                return fmt::format("{},{},{}", noise(i),
                                   i < 40 ? "" : fmt::format("{:.1f}", 1000 + 100 * noise(i)),
                                   i >= 80 ? "" : (noise(i) > 0 ? "yes" : "no"));
              }));
    run.write("e.yaml", R"(dataset: {type: csv, path: t.csv, target: [sales, churn]}
model:
  layers:
    - {type: dense, name: amount, units: auto}
    - {type: dense, name: leaves, units: auto, inputs: [input]}
heads:
  sales: {output: amount, loss: mse, metrics: [rmse]}
  churn: {output: leaves, loss: softmax_cross_entropy, weight: 0.5, metrics: [accuracy]}
optimizer: {type: adam, learning_rate: 0.1}
schedule: cosine
training: {epochs: 40, batch_size: 10, shuffle: false})");
    run.output("run e.yaml --out run --quiet");
  }
  return run;
}

}  // namespace

TEST_CASE("each head learns from the rows that have its target, though whole batches lack it") {
  const nlohmann::json train = shop().info()["metrics"]["train"];
  CHECK(train["rows"] == 120);
  CHECK(train["sales.rmse"].get<double>() < 1);
  CHECK(train["churn.accuracy"].get<double>() > 0.97);
  CHECK(train["loss"].get<double>() ==
        Approx(train["sales.loss"].get<double>() + 0.5 * train["churn.loss"].get<double>()));
  CHECK(nlohmann::json::parse(shop().output("evaluate run --json")) == train);
}

TEST_CASE("predict names each head's columns, and gives a layer or each row's loss") {
  const std::string answers = shop().output("predict run --loss --input t.csv");
  CHECK(answers.starts_with(
      "sales.prediction,churn.prediction,churn.p_no,churn.p_yes,loss,sales.loss,churn.loss\n"));
  CHECK(std::stod(csv_column(answers, 0).at(1)) == Approx(1000 + 100 * noise(0)).margin(1));
  const double likelihood = std::stod(csv_column(answers, noise(0) > 0 ? 3 : 2).at(1));
  CHECK(csv_column(answers, 5).at(1).empty());
  CHECK(std::stod(csv_column(answers, 4).at(1)) ==
        Approx(-0.5 * std::log(likelihood)).margin(1e-6));
  CHECK(shop().output("predict run --layer leaves --feed x=1").starts_with("leaves_1,leaves_2\n"));
  CHECK_THAT(shop().refusal("predict run --layer leave --feed x=1"),
             has_text("did you mean 'leaves'"));
}

TEST_CASE("a mistake in a head, a shared layer or a pattern is shown at its place") {
  const auto refusal = [](const std::string& change) {
    return shop().refusal("check e.yaml " + change);
  };
  CHECK_THAT(refusal("heads.sales.output=amont"),
             has_text("override:1:") && has_text("did you mean 'amount'"));
  CHECK_THAT(refusal("heads.sales.target=sale"),
             has_text("override:1:") && has_text("did you mean 'sales'"));
  CHECK_THAT(refusal("heads.sales.target=x"), has_text("list that column in dataset.target"));
  CHECK_THAT(refusal("heads.sales.los=mse"), has_text("'heads.sales' has no key 'los'"));
  CHECK_THAT(refusal("model.layers.leaves.units=3"), has_text("of the head 'churn' gives N×3"));
  CHECK_THAT(refusal("model.layers.leaves.shares=amount"),
             has_text("override:1:") && has_text("2×1") && has_text("1×1"));
  CHECK_THAT(refusal("'optimizer.groups=[{match: amount}]'"),
             has_text("override:1:") && has_text("'amount.*'"));
  CHECK_THAT(refusal("model.train_only=amont"), has_text("did you mean 'amount'"));
  CHECK_THAT(refusal("loss=mse"), has_text("both 'heads' and 'loss'"));
  CHECK_THAT(refusal("training.early_stopping.metric=sales.mae"),
             has_text("did you mean 'sales.rmse'"));
}

TEST_CASE(
    "pictures that are their own targets are scaled alike, and come back in their own units") {
  const TrainedRun run;
  REQUIRE(run.shell("cp \"$SOURCE\"/tests/formats/fixtures/counting_u1_little.npy x.npy").status ==
          0);
  run.train(
      GENERATE("dataset: {type: npy, inputs: x.npy, targets: x.npy, scale: 0.05}\nloss: "
               "mse\nmetrics: [rmse]",
               "dataset: {type: npy, inputs: x.npy, scale: 0.05}\nheads: {copy: {target: input, "
               "loss: mse, metrics: [rmse]}}"));
  CHECK(std::stod(csv_column(run.output("predict run --input x.npy"), 5).at(4)) ==
        Approx(23).margin(0.1));
  const nlohmann::json baseline = run.info()["baseline"]["metrics"];
  // Each value takes four steps of 6 over the rows, which have the variance 45.
  CHECK(baseline["loss"].get<double>() == Approx(45 * 0.05 * 0.05));
  run.output(
      "predict run --input x.npy --out x.png && netkiln predict run --input x.npy --out x.png");
  CHECK(run.read("x.png").starts_with("\x89PNG"));
}

TEST_CASE("a head that could not learn or be watched is an error before training") {
  shop().write("gaps.csv", rows_of("x,sales,churn\n", [](int i) {
                 return fmt::format("{},{},{}", noise(i), i < 40 ? "" : std::to_string(i), i % 2);
               }));
  const std::string check = "check e.yaml dataset.path=gaps.csv ";
  CHECK_THAT(shop().refusal(check + "split.method=last split.validation=80"),
             has_text("e.yaml:") && has_text("no training row has the target of the head 'sales'"));
  CHECK_THAT(shop().refusal(check + "split.method=first split.validation=40 "
                                    "training.early_stopping.metric=sales.rmse"),
             has_text("no validation row has that head's target"));
  CHECK_THAT(shop().refusal(check + "heads.sales.weight=0 heads.churn.weight=0"),
             has_text("every head has the weight 0"));
}

TEST_CASE("a target is a feature of another head only if the user lists it") {
  const auto features = [](const std::string& change) {
    const Outcome outcome = shop().netkiln("check e.yaml " + change);
    REQUIRE(outcome.status == 0);
    return outcome.out + outcome.err;
  };
  CHECK_THAT(features(""), has_text("of 1 column") && !has_text("warning"));
  // Nor is one that no head learns.
  CHECK_THAT(features("heads.churn.target=sales heads.churn.loss=mse 'heads.churn.metrics=[]'"),
             has_text("of 1 column"));
  CHECK_THAT(features("'dataset.features=[x, sales]'"),
             has_text("of 2 columns") && has_text("the target 'sales' is also a feature"));
}

TEST_CASE("two numeric targets in different units each have their own figures") {
  const TrainedRun run;
  // Beside its slope, each has a part of a known size that nothing predicts.
  run.write("t.csv", rows_of("x,grams,tonnes\n", [](int i) {
              const double rest = i % 2 == 0 ? 1 : -1;
              return fmt::format("{},{},{}", noise(i / 2), 5e4 + 1e4 * noise(i / 2) + 2e3 * rest,
                                 0.01 * noise(i / 2) + 0.003 * rest);
            }));
  CHECK_THAT(run.output("init t.csv --target grams --target tonnes"),
             has_text("heads:\n  grams:") && has_text("  tonnes:"));
  run.write("e.yaml", R"(dataset: {type: csv, path: t.csv, target: [grams, tonnes]}
model: {layers: [{type: dense, name: a, units: 1}, {type: dense, name: b, units: 1, inputs: [input]}]}
heads: {grams: {output: a, loss: mse, metrics: [rmse]}, tonnes: {output: b, loss: mse, metrics: [rmse]}}
optimizer: {type: sgd, learning_rate: 0.3}
training: {steps: 50, batch_size: all})");
  run.output("run e.yaml --out run");
  CHECK(run.info()["metrics"]["train"]["grams.rmse"].get<double>() == Approx(2000).epsilon(1e-3));
  CHECK(run.info()["metrics"]["train"]["tonnes.rmse"].get<double>() == Approx(0.003).epsilon(1e-3));
}
