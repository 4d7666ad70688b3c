#include <fmt/format.h>

#include "trained_run.hpp"

using namespace netkiln::test;

namespace {

/// Each of the shops has a level of its own, and a colour follows it in the row.
std::string shop_sales(const std::string& shops) {
  return rows_of("shop,x,colour,y\n", [&](int i) {
    const char shop = shops[i % shops.size()];
    return fmt::format("{},{},{},{}", shop, noise(i), i % 7 < 3 ? "red" : "blue",
                       10 * (shop * 7 % 5) + 3 * noise(i) + (i % 7 < 3 ? 8 : 0));
  });
}

const std::string from_the_old_run = " --quiet model.weights=old/model.safetensors ";
const std::string without_learning =
    "training.epochs=1 optimizer.learning_rate=0 'optimizer.groups=[]' ";

std::string letters_of(const std::vector<std::string>& alphabet) {
  std::string text;
  for (int i = 0; i < 3000; ++i) {
    text +=
        alphabet[static_cast<std::size_t>(std::abs(netkiln::Random(0, "letters").normal(i)) * 1e6) %
                 alphabet.size()];
  }
  return text;
}

}  // namespace

TEST_CASE("fine-tuning gives new categories weights of their own, and the old ones keep theirs") {
  const std::string options = GENERATE("", "--quick", "dataset.embed=shop", "dataset.embed=colour");
  CAPTURE(options);
  const TrainedRun run;
  run.write("old.csv", shop_sales("pqr"));
  run.write("new.csv", shop_sales("stp"));
  run.output("init old.csv --target y --out e.yaml " + options);
  run.output("run e.yaml --out old --quiet training.epochs=5");
  const std::string tune = "run e.yaml dataset.path=new.csv" + from_the_old_run;
  run.output(tune + without_learning + "--out same");
  for (const std::string file : {"old.csv", "new.csv"}) {
    const Cells before = csv_column(run.output("predict old --input " + file), 0);
    const Cells after = csv_column(run.output("predict same --input " + file), 0);
    for (std::size_t row = 1; row < 10; ++row) {
      CHECK(std::abs(std::stod(after.at(row)) - std::stod(before.at(row))) < 1e-3);
    }
  }
  run.output(tune + "training.epochs=60 --out new");
  CHECK(run.info("new")["metrics"]["test"]["r2"] > 0.9);
  CHECK_THAT(run.netkiln("predict new --input new.csv").err, !has_text("'s'"));
  run.output(tune + without_learning + "preprocess.new_values=unknown --out blind");
  CHECK_THAT(run.netkiln("predict blind --input new.csv").err, has_text("'s'"));
}

TEST_CASE("a language model learns another alphabet, and unknown tokens are never predicted") {
  const std::string output = GENERATE("units: auto", "units: auto, shares: tokens");
  CAPTURE(output);
  const TrainedRun run;
  run.write("latin.txt", letters_of({"a", "b", "c", "d"}));
  run.write("greek.txt", letters_of({"α", "β", "γ", "δ", "ε", "ζ", "η", "a"}));
  run.write("e.yaml",
            "dataset: {type: text, path: latin.txt, context: 16}\nsplit: {test: 0.2}\n"
            "model: {layers: [{type: embedding, name: tokens, size: 4}, {type: linear, " +
                output +
                "}]}\nloss: softmax_cross_entropy\nmetrics: [perplexity]\nschedule: cosine\n"
                "optimizer: {type: adam, learning_rate: 0.1}\ntraining: {steps: 150}\n");
  run.output("run e.yaml --out old --quiet");
  const std::string tune = "run e.yaml dataset.path=greek.txt" + from_the_old_run;
  // Each of the eight letters is as likely as any other.
  run.output(tune + "--out new");
  const double perplexity = run.info("new")["metrics"]["test"]["perplexity"];
  CHECK((perplexity > 7.5 && perplexity < 8.6));
  run.write("unknown.txt", "ωωωω");
  CHECK_THAT(run.refusal("evaluate old --input unknown.txt"), has_text("none of its tokens"));
  const auto perplexity_of = [&run](const std::string& text) {
    run.write("t.txt", text);
    return nlohmann::json::parse(run.output("evaluate old --input t.txt --json"))["perplexity"]
        .get<double>();
  };
  CHECK(std::abs(perplexity_of("abcdbaωωωωωωωωωωωωωωωω") - perplexity_of("abcdba")) < 1e-4);
}

TEST_CASE("a layer that the starting weights lack may lie before theirs only if it is listed") {
  const TrainedRun run;
  run.write("t.csv", shop_sales("pq"));
  run.write("e.yaml",
            "dataset: {type: csv, path: t.csv, target: y}\nloss: mse\noptimizer: adam\n"
            "training: {steps: 1}\nmodel:\n  layers:\n"
            "    - {type: block, name: body, layers: [{type: dense, name: mix, units: 4}]}\n"
            "    - {type: dense, name: out, units: auto}\n");
  run.output("run e.yaml --out old --quiet");
  const std::string tune = "run e.yaml" + from_the_old_run + "model.layers.body.name=trunk ";
  CHECK_THAT(run.refusal(tune + "--out refused"), has_text("'trunk.0.mix'") &&
                                                      has_text("'body.0.mix.weight'") &&
                                                      has_text("new_layers"));
  run.output(tune + "'model.new_layers=[trunk]' --out listed");
}
