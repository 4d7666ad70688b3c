#include <fmt/format.h>

#include "support/runs.hpp"
#include "trained_run.hpp"

using namespace netkiln::test;

namespace {

struct SequenceRun : TrainedRun {
  void train_with(const std::string& lines, const std::string& layers, int steps = 150) const {
    write("e.yaml",
          fmt::format("{}\nmodel: {{layers: [{}]}}\noptimizer: {{type: adam, learning_rate: "
                      "0.05}}\nschedule: cosine\ntraining: {{steps: {}, batch_size: 16}}\n",
                      lines, layers, steps));
    output("run e.yaml --out run --quiet");
  }

  /// The run goes on as if it had never stopped, and its archive needs nothing else.
  void check_keeps() const {
    succeed(
        *this,
        "netkiln run e.yaml schedule=constant training.steps=6 --out whole --quiet --threads 1 && "
        "netkiln run e.yaml schedule=constant training.steps=3 --out parts --quiet --threads 3 && "
        "netkiln resume parts training.steps=6 --quiet && "
        "netkiln pack whole --with-data --out whole.tar.gz && mkdir away && mv t.* away && "
        "netkiln reproduce whole.tar.gz --out again");
    CHECK(read("whole/model.safetensors") == read("parts/model.safetensors"));
    CHECK(same_results(*this, "whole", "again"));
  }
};

const std::string each_token = "{type: embedding, size: 8}, {type: linear, units: auto}";

/// Rises by 2 a month, and is 30 higher each December.
std::string monthly_sales(int count, const std::string& shop = "", int base = 100) {
  return rows_of(
      "",
      [&](int i) {
        return fmt::format("{}{}-{:02},{}", shop, 2000 + i / 12, i % 12 + 1,
                           base + 2 * i + (i % 12 == 11 ? 30 : 0));
      },
      count);
}

const std::string level_free =
    "remove_level, {type: dense, name: steps, units: auto}, {type: restore_level, inputs: [steps, "
    "input]}";

}  // namespace

TEST_CASE("a language model predicts each next token, and is measured beside token pairs") {
  const SequenceRun run;
  run.write("t.txt", rows_of(
                         "", [](int) { return "a,b c"; }, 50));
  const std::string tokens = GENERATE("characters", "{bpe: 400}");
  run.train_with("dataset: {type: text, path: t.txt, context: 7, tokens: " + tokens +
                     "}\nsplit: {test: 40}\nloss: softmax_cross_entropy\nmetrics: [accuracy]",
                 each_token);
  CHECK(nlohmann::json::parse(run.output("evaluate run --json"))["tokens"] == 40);
  CHECK(run.info()["metrics"]["test"]["accuracy"] == 1);
  CHECK(run.info()["baseline"]["metrics"]["accuracy"] == 1);
  if (tokens == "characters") {
    const Outcome outcome = run.netkiln("predict run --feed 'text=b ca,b cé'");
    CHECK_THAT(outcome.out, has_text("token,prediction,probability\nb,\" \",0.9") &&
                                has_text("\na,\",\",0.9") && has_text("\nc,\"\n\",0.9") &&
                                has_text("\n<unk>,"));
    CHECK_THAT(outcome.err, has_text("1 of the 9 tokens is not in the vocabulary"));
    CHECK_THAT(run.output("evaluate run --input t.txt"), has_text("299 tokens of t.txt"));
  }
  run.check_keeps();
}

TEST_CASE("a long text's train figures come from a sample, and the held-out ones from all") {
  const SequenceRun run;
  run.write("t.txt", rows_of(
                         "", [](int i) { return std::to_string(100'000 + i); }, 50'000));
  run.train_with(
      "dataset: {type: text, path: t.txt, context: 64}\nsplit: {test: 0.5}\n"
      "loss: softmax_cross_entropy",
      each_token, 20);
  const auto loss = [&run](const std::string& split) {
    return nlohmann::json::parse(run.output("evaluate run --json --split " + split))["loss"]
        .get<double>();
  };
  const nlohmann::json metrics = run.info()["metrics"];
  CHECK_THAT(run.info().dump(), has_text("those of 2,048 windows"));
  CHECK(metrics["train"]["loss"].get<double>() == Approx(loss("train")).epsilon(0.01));
  CHECK(metrics["test"]["loss"].get<double>() == Approx(loss("test")).epsilon(1e-6));
}

TEST_CASE("a tagger tags every token of columns, running text or a fed sentence") {
  const SequenceRun run;
  run.write("t.conll", rows_of(
                           "",
                           [](int i) {
                             return fmt::format("the x DET\n{} x NOUN\n{}",
                                                i % 2 == 0 ? "dog" : "cat",
                                                i % 4 == 3 ? "runs x NOUN\n" : "runs x VERB\n");
                           },
                           40));
  run.train_with(
      "dataset: {type: conll, path: t.conll, context: 4}\nsplit: {test: 8, method: last}\n"
      "loss: softmax_cross_entropy\nmetrics: [accuracy]",
      each_token);
  // Two of the 24 test tokens are a "runs" that is a noun.
  CHECK(run.info()["baseline"]["metrics"]["accuracy"].get<double>() == Approx(22.0 / 24));
  CHECK_THAT(run.output("evaluate run"), has_text("24 tokens of the test split"));
  run.write("running.txt", "The cat runs the dog\n\ndog\n");
  run.write("column.txt", "The\ncat\nruns\nthe\ndog\n\ndog\n");
  const Outcome outcome = run.netkiln("predict run --input running.txt");
  CHECK(outcome.out.starts_with("sentence,token,prediction,p_DET,p_NOUN,p_VERB\n1,The,DET,"));
  CHECK(csv_column(outcome.out, 0) == Cells{"sentence", "1", "1", "1", "1", "1", "2"});
  CHECK(csv_column(outcome.out, 2) ==
        Cells{"prediction", "DET", "NOUN", "VERB", "DET", "NOUN", "NOUN"});
  CHECK_THAT(outcome.err, has_text("1 sentence of running.txt had more than 4 tokens"));
  CHECK(run.output("predict run --input column.txt") == outcome.out);
  CHECK(csv_column(run.output("predict run --feed 'text=the dog =😀'"), 1) ==
        Cells{"token", "the", "dog", "'=", "😀"});
  run.output(
      "predict run --input column.txt --out tags.csv && netkiln predict run --input t.conll --out "
      "tags.csv");
  run.check_keeps();
}

TEST_CASE("a tagger that knows nothing is not said to beat counts that mislead") {
  const SequenceRun run;
  // Training gives each word one tag twice, and the test gives it all three.
  const auto line = [](int i) {
    return fmt::format("w{} T{}{}", i < 600 ? i % 300 : (i - 600) / 3, i % 3,
                       i % 5 == 4 ? "\n" : "");
  };
  run.write("t.conll", rows_of("", line, 1500));
  run.train_with(
      "dataset: {type: conll, path: t.conll}\nsplit: {test: 180, method: last}\n"
      "loss: softmax_cross_entropy",
      "{type: embedding, size: 8, weight_init: {type: constant, value: 0}}, "
      "{type: linear, units: auto}",
      1);
  CHECK_THAT(run.info()["warnings"].dump(),
             has_text("beat the baseline") && !has_text("probabilities are better"));
}

TEST_CASE("any text gets a prediction, alone or among longer ones, and what is cut is counted") {
  const SequenceRun run;
  run.write("t.csv", rows_of("note,y\n", [](int i) {
              return fmt::format("it was {} {},{}", i % 2 == 0 ? "good" : "bad", i,
                                 i % 2 == 0 ? "up" : "down");
            }));
  run.train_with(
      "dataset: {type: csv, path: t.csv, target: y, text: note, context: 5}\n"
      "loss: softmax_cross_entropy",
      "{type: embedding, size: 8}, global_avg_pool1d, {type: dense, units: auto}");
  run.write("new.csv",
            "n,note\n1,GOOD\n2,\n3,東京 😀\n4,bad bad bad bad bad good good good good good good\n");
  const Outcome outcome = run.netkiln("predict run --input new.csv");
  const Cells answers = csv_column(outcome.out, 0);
  REQUIRE(answers.size() == 5);
  CHECK((answers[1] == "up" && answers[4] == "down"));
  CHECK_THAT(outcome.err, has_text("in 1 row, first in row 4; 6 tokens were cut off"));
  CHECK(csv_column(run.output("predict run --feed note=GOOD"), 1)[1] ==
        csv_column(outcome.out, 1)[1]);
  CHECK(csv_column(run.output("predict run --feed note="), 1)[1] == csv_column(outcome.out, 1)[2]);
  run.write("two.csv", "n,note\n1,\"good, was it\"\n2,\n3,it was bad\n");
  run.write("one.csv", "Note\n\"good, was it\"\n\"\"\nit was bad\n");
  run.write("lines.txt", "good, was it\n\nit was bad");
  for (const std::string file : {"one.csv", "lines.txt"}) {
    CHECK(run.output("predict run --input " + file) == run.output("predict run --input two.csv"));
  }
  run.write("quoted.txt", "\"it was good\nit was bad\nshe said\"\n");
  CHECK(std::ranges::count(run.output("predict run --input quoted.txt"), '\n') == 4);
  run.write("other.csv", "n,review\n1,good\n");
  CHECK_THAT(run.refusal("predict run --input other.csv"), has_text("no column 'note'"));
  run.check_keeps();
}

TEST_CASE("a forecast has the data's units and dates, and is measured beside the past repeated") {
  const SequenceRun run;
  run.write("t.csv", "month,sales\n" + monthly_sales(96));
  run.train_with(
      "dataset: {type: series, path: t.csv, window: 12, horizon: 3, rows: 84}\n"
      "split: {test: 3}\nloss: mse\nmetrics: [mae]",
      level_free, 1500);
  // The test is October to December, which lie 2, 4 and 36 above September, and 24 above a year
  // ago.
  const nlohmann::json guesses = run.info()["baseline"]["guesses"];
  CHECK(guesses["last_value"]["mae"].get<double>() == Approx(14));
  CHECK(guesses["last_season"]["mae"].get<double>() == Approx(24));
  CHECK_THAT(run.output("evaluate run"), has_text("1 window of") && has_text("last_season"));
  const std::string forecast = run.output("predict run --input t.csv");
  CHECK(csv_column(forecast, 0) == Cells{"month", "2008-01-01", "2008-02-01", "2008-03-01"});
  CHECK(std::stod(csv_column(forecast, 1)[3]) == Approx(296).margin(1));
  run.write("blank.csv", run.read("t.csv") + "2008-01,\n");
  CHECK(run.output("predict run --input blank.csv") == forecast);
  run.output("predict run --input t.csv --out f.svg");
  CHECK_THAT(run.read("f.svg"), has_text("sales, forecast") && has_text("2005-01-01"));
  run.write("short.csv", "month,sales\n" + monthly_sales(11));
  CHECK(csv_column(run.output("predict run --input short.csv"), 0)[1] == "2000-12-01");
  run.write("days.csv",
            rows_of(
                "month,sales\n", [](int i) { return fmt::format("2001-01-{},1", 10 + i); }, 15));
  CHECK_THAT(run.refusal("predict run --input days.csv"), has_text("1 day apart"));
  run.check_keeps();
}

TEST_CASE("each series gets a forecast from its own end") {
  const SequenceRun run;
  run.write("t.csv", "shop,month,sales\n" + monthly_sales(60, "b,", 900) + monthly_sales(50, "a,") +
                         monthly_sales(2, "new,"));
  run.train_with(
      "dataset: {type: series, path: t.csv, id: shop, window: 12, scale: shared}\nloss: mse",
      level_free, 1500);
  const Outcome outcome = run.netkiln("predict run --input t.csv");
  CHECK(csv_column(outcome.out, 0) == Cells{"shop", "a", "b", "new"});
  CHECK(csv_column(outcome.out, 1) == Cells{"month", "2004-03-01", "2005-01-01", "2000-03-01"});
  CHECK(std::stod(csv_column(outcome.out, 2)[2]) == Approx(1020).margin(8));
  CHECK_THAT(outcome.err, has_text("filled up for 1 series with fewer than 12 rows: 'new'"));
}

TEST_CASE("what starting weights were trained on is not held out of a text or a series") {
  const SequenceRun run;
  run.write("t.csv", "month,sales\n" + monthly_sales(96));
  const bool is_text = GENERATE(true, false);
  run.train_with(is_text ? "dataset: {type: text, path: t.csv, context: 1}\nsplit: {test: "
                           "10}\nloss: softmax_cross_entropy"
                         : "dataset: {type: series, path: t.csv}\nsplit: {test: 10}\nloss: mse",
                 is_text ? each_token : level_free, 2);
  run.output("run e.yaml model.weights=run/model.safetensors split.test=40 --out next --quiet");
  CHECK(run.info("next")["metrics"]["test"]["rows"] == 10);
}

TEST_CASE("cases of other lengths are predicted, unless the model takes only one") {
  const SequenceRun run;
  const bool is_even = GENERATE(true, false);
  const std::string header =
      fmt::format("@equalLength {}\n@classLabel true low high\n@data\n", is_even);
  run.write("t.ts", rows_of(header, [](int i) {
              return fmt::format("{0},{1},{0}:{2}", i % 2, noise(i) / 9,
                                 i % 2 == 0 ? "low" : "high");
            }));
  run.train_with("dataset: {type: ts, path: t.ts}\nloss: softmax_cross_entropy",
                 "global_avg_pool1d, {type: dense, units: auto}");
  run.write("long.ts", "@data\n1,0,1,0,0\n");
  run.write("short.ts", "@data\n0,0\n");
  run.write("wide.ts", "@data\n0,0,0:1,1,1\n");
  const Outcome outcome = run.netkiln("predict run --input long.ts");
  CHECK(csv_column(outcome.out, 0)[1] == "high");
  CHECK_THAT(outcome.err, has_text("2 steps were cut off"));
  CHECK(run.output("predict run --feed input=[1,0,1]") == outcome.out);
  CHECK_THAT(is_even ? run.refusal("predict run --input short.ts")
                     : run.output("predict run --input short.ts"),
             has_text(is_even ? "row 1 has 2 steps" : "\nlow,"));
  CHECK_THAT(run.refusal("predict run --input wide.ts"), has_text("2 channels"));
  run.check_keeps();
}
