#include <fmt/format.h>

#include "trained_run.hpp"

using namespace netkiln::test;

namespace {

const std::string table_data = "dataset: {type: csv, path: t.csv, target: y}\n";

/// Twelve columns of noise, and a label that has nothing to do with them.
std::string noise_table() {
  return rows_of(
      "a,b,c,d,e,f,g,h,i,j,k,l,y\n",
      [](int row) {
        std::string text;
        for (int column = 0; column < 12; ++column) {
          text += fmt::format("{},", noise(row, column));
        }
        return text + (noise(row, 99) > 0 ? "p" : "q");
      },
      400);
}

}  // namespace

TEST_CASE("a target far from zero keeps its digits in metrics and predictions") {
  const TrainedRun run;
  run.write("t.csv", "x,y\n0,1700000000.5\n0,1700000002.5\n1,1700000010.5\n1,1700000012.5\n");
  run.train(table_data + "loss: mse\nmetrics: [rmse, r2]");
  // Each prediction is its pair's mean, 1 from both, and the targets' variance is 26.
  CHECK(run.info()["metrics"]["train"]["rmse"].get<double>() == Approx(1).margin(1e-3));
  CHECK(run.info()["metrics"]["train"]["r2"].get<double>() == Approx(1 - 1 / 26.0).margin(1e-3));
  CHECK(std::stod(csv_column(run.output("predict run --feed x=1"), 0).at(1)) - 1.7e9 ==
        Approx(11.5).margin(0.01));
}

TEST_CASE("a model that catches no rare row has an F1 of 0, and does not beat the baseline") {
  const TrainedRun run;
  run.write("t.csv",
            rows_of(
                "x,y\n", [](int i) { return fmt::format("{},{}", i % 2, i < 10 ? "fraud" : "ok"); },
                200));
  run.train(table_data +
            "loss: softmax_cross_entropy\nmetrics: [accuracy, f1, {type: f1, positive: ok}]");
  const nlohmann::json info = run.info();
  CHECK(info["metrics"]["train"]["f1"] == 0);
  CHECK(info["metrics"]["train"]["f1_ok"].get<double>() == Approx(2 * 190.0 / 390));
  CHECK(info["baseline"]["metrics"]["accuracy"].get<double>() == Approx(0.95));
  CHECK(info["baseline"]["metrics"]["loss"].get<double>() ==
        Approx(-0.95 * std::log(0.95) - 0.05 * std::log(0.05)));
  for (const std::string command : {"run e.yaml --quiet", "evaluate run"}) {
    const Outcome outcome = run.netkiln(command);
    CHECK_THAT(outcome.out, has_text("baseline") && has_text("f1 is that of the class 'fraud'"));
    CHECK_THAT(
        outcome.err,
        has_text("does not beat the baseline, which always answers the most common class, 'ok'"));
  }
}

TEST_CASE("a model that learns gets no warning, and one of noise gets it whatever its luck") {
  const TrainedRun run;
  run.write("t.csv", noise_table());
  run.train(table_data + "split: {test: 0.3}\nloss: softmax_cross_entropy\nmetrics: [accuracy]");
  for (int seed = 0; seed < 4; ++seed) {
    CHECK_THAT(run.netkiln(fmt::format("run e.yaml --quiet split.seed={}", seed)).err,
               has_text("does not beat the baseline") || has_text("not clearly beat the baseline"));
  }
  CHECK(run.netkiln("run e.yaml --quiet dataset.target=a dataset.features=[b] loss=mse metrics=[]")
            .err.find("the mean") != std::string::npos);
  run.write("t.csv", rows_of("x,y\n", [](int i) {
              return fmt::format("{},{}", noise(i), noise(i) > 0 ? "p" : "q");
            }));
  CHECK(run.netkiln("run e.yaml --quiet").err.empty());
}

TEST_CASE(
    "a quiet run keeps the warning of repeated test rows, and shows the other rows' figures") {
  const TrainedRun run;
  const std::string table = noise_table();
  run.write("t.csv", table.substr(0, table.find('\n', table.size() * 3 / 4) + 1));
  run.write("test.csv", table);
  run.train(
      "dataset: {type: csv, path: t.csv, test_path: test.csv, target: y}\nloss: "
      "softmax_cross_entropy");
  const Outcome outcome = run.netkiln("run e.yaml --quiet");
  CHECK_THAT(outcome.err, has_text("of the 400 test rows repeat"));
  CHECK_THAT(outcome.out, has_text("test_unseen"));
  const nlohmann::json metrics = run.info()["metrics"];
  CHECK(metrics["test_unseen"]["rows"].get<int>() == 400 - metrics["train"]["rows"].get<int>());
}

TEST_CASE("rows that the starting weights were trained on are never measured as unseen") {
  const TrainedRun run;
  run.write("t.csv", noise_table());
  run.write("e.yaml", table_data + R"(split: {test: 0.3}
model: {layers: [{type: dense, units: 64, activation: relu}, {type: dense, units: auto}]}
loss: softmax_cross_entropy
metrics: [accuracy]
optimizer: {type: adam, learning_rate: 0.02}
training: {steps: 300, batch_size: all})");
  run.output("run e.yaml --out run --quiet");
  REQUIRE(run.info()["metrics"]["train"]["accuracy"] == 1);
  const auto test_accuracy = [&run](const std::string& name, const std::string& from,
                                    const std::string& changes) {
    run.output(
        fmt::format("run e.yaml --quiet --out {} model.weights={}/model.safetensors "
                    "training.steps=1 optimizer.learning_rate=0 {}",
                    name, from, changes));
    return run.info(name)["metrics"]["test"]["accuracy"].get<double>();
  };
  const double honest = run.info()["metrics"]["test"]["accuracy"];
  CHECK(test_accuracy("child", "run", "split.seed=1") == honest);
  CHECK(test_accuracy("grandchild", "child", "split.seed=2") == honest);
  CHECK(test_accuracy("leaky", "run", "split.seed=1 split.seen_rows=anywhere") > 0.75);
  REQUIRE(run.shell("(head -1 t.csv; tail -n +2 t.csv | tac) > turned.csv").status == 0);
  CHECK(test_accuracy("turned", "run", "dataset.path=turned.csv") == honest);
  REQUIRE(run.shell("sed '1s/.*/\\U&/' turned.csv > upper.csv").status == 0);
  CHECK(test_accuracy("upper", "run", "dataset.path=upper.csv") == honest);
  CHECK(test_accuracy("unmatched", "run", "dataset.path=turned.csv split.seen_rows=same_file") >
        0.75);
  REQUIRE(run.shell("cp t.csv kept.csv && sed -i 's/$/\\r/' t.csv").status == 0);
  CHECK(test_accuracy("saved_again", "run", "split.seed=1") == honest);
  REQUIRE(run.shell("mv kept.csv t.csv && rm -r run child").status == 0);
  CHECK_THAT(run.output("reproduce grandchild --quiet"), has_text("identical"));
  run.output("run e.yaml --quiet --out whole split.test=0 training.steps=1");
  CHECK_THAT(run.refusal("run e.yaml model.weights=whole/model.safetensors"),
             has_text("trained on all the rows"));
}

TEST_CASE("a run's weights bring their encoding, and match columns and classes by name") {
  const TrainedRun run;
  const auto table = [](bool is_swapped, const std::string& first_class) {
    return rows_of(is_swapped ? "b,a,y\n" : "a,b,y\n", [&](int i) {
      const std::string a = fmt::format("{}", 100 * (i % 3) + noise(i));
      const std::string b = fmt::format("{}", noise(i, 1));
      return fmt::format("{},{},{}", is_swapped ? b : a, is_swapped ? a : b,
                         i % 3 == 0 ? first_class : (i % 3 == 1 ? "m" : "n"));
    });
  };
  run.write("t.csv", table(false, "a"));
  run.train(table_data + "loss: softmax_cross_entropy\nmetrics: [accuracy]");
  const std::string again =
      "run e.yaml --quiet model.weights=run/model.safetensors training.steps=1 "
      "optimizer.learning_rate=0 --out ";
  run.write("t.csv", table(true, "a"));
  run.output(again + "swapped");
  CHECK(run.info("swapped")["metrics"]["train"]["accuracy"] == 1);
  run.write("t.csv", table(false, "z"));
  CHECK_THAT(run.netkiln(again + "renamed").err, has_text("starts fresh for 'z'"));
  const nlohmann::json confusion = run.info("renamed")["confusion"]["train"];
  CHECK(confusion[0][0] == 40);
  CHECK(confusion[1][1] == 40);
}

TEST_CASE("an experiment with a run's weights predicts as the run does") {
  const TrainedRun run;
  REQUIRE(run.shell("cp \"$SOURCE\"/tests/formats/fixtures/stored.npz .").status == 0);
  run.train("dataset: {type: npz, path: stored.npz, scale: 0.01}\nloss: mse");
  run.write("bare.yaml", "model: {inputs: {input: [2, 3]}, layers: [{type: dense, units: 2}]}");
  const Cells expected = csv_column(run.output("predict run --input stored.npz"), 0);
  for (const std::string file : {"bare.yaml", "e.yaml"}) {
    const Cells cells = csv_column(
        run.output("predict " + file + " model.weights=run/model.safetensors --input stored.npz"),
        0);
    CHECK(cells.at(2) == expected.at(2));
  }
}

TEST_CASE("fine-tuning never changes the inputs' scale in silence") {
  const TrainedRun run;
  REQUIRE(run.shell("cp \"$SOURCE\"/tests/formats/fixtures/stored.npz .").status == 0);
  run.train("dataset: {type: npz, path: stored.npz, scale: 0.01}\nloss: mse");
  run.write("tune.yaml", R"(dataset: {type: npz, path: stored.npz}
model: {weights: run/model.safetensors, layers: [{type: dense, units: auto}]}
loss: mse
optimizer: sgd)");
  CHECK_THAT(run.refusal("run tune.yaml"), has_text("set dataset.scale=0.01, or dataset.scale=1"));
  const Outcome meant = run.netkiln("check tune.yaml dataset.scale=1");
  CHECK(meant.status == 0);
  CHECK_THAT(meant.err, has_text("with the scale 0.01") && has_text("with the scale 1"));
  CHECK_THAT(run.netkiln("check tune.yaml dataset.scale=0.01").err, !has_text("with the scale"));
}

TEST_CASE("a run that diverges keeps its best weights") {
  const TrainedRun run;
  run.write("e.yaml", R"(dataset: {type: polynomial, coefficients: [1, 2]}
split: {validation: 0.2}
model: {layers: [{type: dense, units: auto}]}
loss: mse
optimizer: {type: sgd, learning_rate: 0.01}
schedule: {type: exponential, factor: 1.5}
training: {steps: 5000, early_stopping: {patience: 1000}})");
  const Outcome outcome = run.netkiln("run e.yaml --out run --quiet");
  CHECK(outcome.status == 3);
  CHECK_THAT(outcome.err, has_text("the best weights"));
  CHECK(std::stod(csv_column(run.output("predict run --feed input=0.5"), 0).at(1)) ==
        Approx(2).margin(0.05));
  run.output("verify run");
}
