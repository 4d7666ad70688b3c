#include <fmt/format.h>

#include "trained_run.hpp"

using namespace netkiln::test;

namespace {

/// The class is `=1+1` where size is below 20, and `<b>` from there on.
const TrainedRun& classifier() {
  static const TrainedRun run;
  if (!std::filesystem::exists(run / "run")) {
    std::string table = "id,size,town,y\n";
    for (int i = 0; i < 40; ++i) {
      table +=
          fmt::format("r{},{},{},{}\n", i, i, i % 2 == 0 ? "Ulm" : "Köln", i < 20 ? "=1+1" : "<b>");
    }
    run.write("t.csv", table);
    run.train(
        "dataset: {type: csv, path: t.csv, target: y, id: id}\nsplit: {test: 8}\nloss: "
        "softmax_cross_entropy\nmetrics: [accuracy]");
  }
  return run;
}

}  // namespace

TEST_CASE("predict takes other columns in another order, and gives each row with its id") {
  const TrainedRun& run = classifier();
  run.write("new.csv", "Town;extra;SIZE;id\nRom;1;38,5;b\n;2;1;@a\nUlm;3;;c\n");
  const Outcome outcome = run.netkiln("predict run --input new.csv");
  CHECK(outcome.out.starts_with("id,prediction,p_<b>,p_=1+1\n"));
  CHECK(csv_column(outcome.out, 0) == Cells{"id", "b", "'@a", "c"});
  CHECK(csv_column(outcome.out, 1)[1] == "<b>");
  CHECK(csv_column(outcome.out, 1)[2] == "'=1+1");
  CHECK(std::stod(csv_column(outcome.out, 2)[3]) + std::stod(csv_column(outcome.out, 3)[3]) ==
        Approx(1));
  CHECK_THAT(outcome.err, has_text("'Rom'"));
}

TEST_CASE("a row gives the same prediction however it arrives") {
  const TrainedRun& run = classifier();
  const std::string fed = run.output("predict run --feed size=19 town=Köln id=q");
  for (const char* text : {"q,19,Köln\n", "q,19,Köln,<b>\n", "size,id,town\n19.0,q,KÖLN"}) {
    run.write("new.csv", text);
    CHECK(run.output("predict run --input new.csv") == fed);
  }
  run.write("new.csv", "id,size,town\nq,19,K\xF6ln\n");
  CHECK(run.output("predict run --input new.csv dataset.encoding=latin1") == fed);
}

TEST_CASE("predict names what it lacks, and replaces only predictions") {
  const TrainedRun& run = classifier();
  run.write("new.csv", "id,town\n1,Ulm\n");
  CHECK_THAT(run.refusal("predict run --input new.csv"), has_text("no column 'size'"));
  CHECK_THAT(run.refusal("predict run --feed size=1"), has_text("'town'"));
  CHECK_THAT(run.refusal("predict run --feed sise=1"), has_text("did you mean 'size'"));
  CHECK_THAT(run.refusal("predict run"), has_text("--input"));
  CHECK_THAT(run.refusal("predict run --input t.csv --out t.csv"), has_text("exists"));
  run.output("predict run --feed size=1 town=Ulm --out p.csv");
  run.output("predict run --input t.csv --out p.csv");
  CHECK(csv_column(run.read("p.csv"), 0).size() == 41);
}

TEST_CASE("evaluate gives the figures that the run recorded") {
  const TrainedRun& run = classifier();
  const auto recorded = nlohmann::json::parse(run.read("run/run.json"))["metrics"];
  CHECK(nlohmann::json::parse(run.output("evaluate run --json")).dump() == recorded["test"].dump());
  CHECK(nlohmann::json::parse(run.output("evaluate run --json --split train")).dump() ==
        recorded["train"].dump());
  CHECK_THAT(run.refusal("evaluate run --split validation"), has_text("test, train"));
}

TEST_CASE("evaluate prints a confusion matrix and each class's figures") {
  const TrainedRun& run = classifier();
  run.write("new.csv", "size,town,y\n0,Ulm,=1+1\n1,Ulm,<b>\n38,Ulm,<b>\n39,Ulm,<b>\n5,Ulm,\n");
  CHECK_THAT(run.output("evaluate run --input new.csv | tr -s ' '"),
             has_text("4 rows") && has_text("accuracy 0.75") && has_text("<b> 2 1\n=1+1 0 1\n") &&
                 has_text("<b> 3 1.0000 0.6667 0.8000\n=1+1 1 0.5000 1.0000 0.6667"));
  run.write("new.csv", "size,town,y\n0,Ulm,other\n");
  CHECK_THAT(run.refusal("evaluate run --input new.csv"), has_text("'other'"));
}

TEST_CASE("a scaled target is predicted and measured in its own units, without the data") {
  const TrainedRun run;
  run.write("t.csv", "x,y\n1,5100\n2,5200\n3,5300\n4,5400\n");
  run.train("dataset: {type: csv, path: t.csv, target: y}\nloss: mse\nmetrics: [mae]");
  std::filesystem::remove(run / "t.csv");
  run.write("new.csv", "x,y\n5,5550\n");
  CHECK(std::stod(csv_column(run.output("predict run --input new.csv"), 0).at(1)) ==
        Approx(5500).margin(1));
  CHECK(nlohmann::json::parse(run.output("evaluate run --input new.csv --json"))["mae"]
            .get<double>() == Approx(50).margin(1));
}

TEST_CASE("labels come back as they were spelled, from values or from a table") {
  const TrainedRun run;
  run.train("dataset: {type: inline, inputs: [[3, 3], [1, 1]], targets: [1, -1]}\nloss: hinge");
  const std::string fed = run.output("predict run --feed 'input=[[1, 1], [3, 3]]'");
  CHECK(csv_column(fed, 0) == Cells{"prediction", "-1", "1"});
  run.write("new.csv", "a,b\n1,1\n3,3\n");
  CHECK(run.output("predict run --input new.csv") == fed);
  CHECK_THAT(run.refusal("predict run --feed input=1,2,3"), has_text("takes 2 values"));
}

TEST_CASE("an experiment with no weights computes what it is fed") {
  const TrainedRun run;
  CHECK(run.output(
            "predict \"$SOURCE\"/experiments/feed_multiply.yaml --feed input_1=7 input_2=10") ==
        "mul_out\n70\n");
  CHECK(run.output(
            "predict \"$SOURCE\"/experiments/feed_multiply.yaml --feed input_2=3,4 input_1=1,2") ==
        "mul_out\n3\n8\n");
}

TEST_CASE("a model of pictures takes one picture, a folder or an array") {
  const TrainedRun run;
  REQUIRE(run.shell("cp -r \"$SOURCE\"/tests/formats/fixtures f && mkdir -p p/a p/b && cp "
                    "f/rgb.png p/a && cp f/deep.png p/b")
              .status == 0);
  run.train(
      "dataset: {type: image_folder, path: p, size: [6, 8]}\nloss: softmax_cross_entropy\nmetrics: "
      "[accuracy]");
  CHECK_THAT(run.output("predict run --input f/deep.png"), has_text("\ndeep.png,b,"));
  CHECK(csv_column(run.output("predict run --input f"), 1) ==
        csv_column(run.output("predict run --input f/pictures.npy"), 0));
  CHECK_THAT(run.output("evaluate run --input p --json"), has_text("\"accuracy\":1.0"));
  CHECK_THAT(run.refusal("predict run --input f/stored.npz"), has_text("2×3") && has_text("6×8×3"));
}

TEST_CASE("evaluate takes an NPZ file, or an array with its targets") {
  const TrainedRun run;
  REQUIRE(run.shell("cp -r \"$SOURCE\"/tests/formats/fixtures f").status == 0);
  const bool is_npz = GENERATE(true, false);
  run.train(std::string("loss: softmax_cross_entropy\ndataset: ") +
            (is_npz ? "{type: npz, path: f/stored.npz}"
                    : "{type: npy, inputs: f/counting_f4_little.npy, targets: f/words.npy}"));
  const std::string input =
      is_npz ? "f/deflated.npz" : "f/counting_fortran.npy --targets f/words.npy";
  CHECK(run.output("evaluate run --json --input " + input) == run.output("evaluate run --json"));
}
