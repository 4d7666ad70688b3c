#include <fmt/format.h>

#include "trained_run.hpp"

using namespace netkiln::test;

namespace {

/// A table whose class is which of two pictures a row names.
struct PictureTable : TrainedRun {
  PictureTable(const std::string& folder, const std::string& start, const std::string& ending) {
    REQUIRE(shell(fmt::format(
                      "mkdir -p {0} && cd {0} && F=\"$SOURCE\"/tests/formats/fixtures && for i in "
                      "$(seq 0 2 38); do "
                      "cp \"$F\"/rgb.png p$i.png && cp \"$F\"/bilevel.png p$((i + 1)).png; done",
                      folder))
                .status == 0);
    write("data/labels.csv", rows_of(
                                 "photo,x,y\n",
                                 [&](int i) {
                                   return fmt::format("{}p{}{},{},{}", start, i, ending, noise(i),
                                                      i % 2 == 0 ? "colour" : "ink");
                                 },
                                 40));
  }

  void train_on_pictures() const {
    write(
        "e.yaml",
        R"(dataset: {type: csv, path: data/labels.csv, target: y, images: photo, ignore: x, size: 4}
split: {test: 8}
model: {layers: [{type: dense, units: auto}]}
loss: softmax_cross_entropy
metrics: [accuracy]
optimizer: {type: adam, learning_rate: 0.1}
training: {steps: 50, batch_size: all})");
    output("run e.yaml --out run --quiet");
  }
};

}  // namespace

TEST_CASE("an id that training never saw gets what an average id gets") {
  // Every shop has several rows, and the one with the most is unlike the others.
  const TrainedRun run;
  run.write("t.csv", rows_of(
                         "shop,y\n",
                         [](int i) {
                           return i < 200 ? "big,0" : fmt::format("s{},{}", i % 50, 9 + i % 2 * 2);
                         },
                         400));
  run.write("e.yaml", R"(dataset: {type: csv, path: t.csv, target: y, embed: shop}
model: {layers: [{type: embedding, size: 1, weight_init: {type: constant, value: 0}}]}
loss: mse
optimizer: {type: adam, learning_rate: 0.05}
schedule: cosine
training: {steps: 300, batch_size: 200})");
  run.output("run e.yaml --out run --quiet --threads 1");
  run.write("new.csv", "shop\nbig\ns1\nnew\n");
  const Outcome outcome = run.netkiln("predict run --input new.csv");
  CHECK_THAT(outcome.err, has_text("count as unknown") && has_text("'new'"));
  const Cells answers = csv_column(outcome.out, 0);
  REQUIRE(answers.size() == 4);
  CHECK(std::abs(std::stod(answers[1])) < 0.1);
  CHECK(std::abs(std::stod(answers[2]) - 11) < 0.1);
  // An entry that was never trained would give the rows' mean, 5.
  CHECK(std::abs(std::stod(answers[3]) - 9.76) < 0.3);
  run.output("run e.yaml --out again --quiet --threads 3");
  CHECK(run.read("again/model.safetensors") == run.read("run/model.safetensors"));
}

TEST_CASE("what init writes learns each store's level and the hour, for later days") {
  const TrainedRun run;
  const auto row = [](int i) {
    const int hour = i / 2 % 24;
    const int store = i % 61;
    return fmt::format("S{},2024-03-{:02} {}:00,{}", store, 1 + i / 48, hour,
                       noise(store) + (hour >= 9 && hour < 17 ? 2 : 0));
  };
  run.write("t.csv", rows_of("store_id,when,sales\n", row, 1440));
  run.output("init t.csv --target sales --quick --out e.yaml");
  const auto r2 = [&run](const std::string& overrides, const std::string& out) {
    run.output("run e.yaml --quiet training.epochs=30 " + overrides + " --out " + out);
    return run.info(out).at("metrics").at("test").at("r2").get<double>();
  };
  CHECK(r2("", "run") > 0.85);
  CHECK(r2("dataset.calendar=false", "plain") < 0.6);
}

TEST_CASE("a column's pictures are found in each usual layout, and packed with the run") {
  const auto [folder, start, ending] = GENERATE(table<std::string, std::string, std::string>(
      {{"data", "", ".png"}, {"data/all/small", "all\\small\\", ".png"}, {"data/train", "", ""}}));
  CAPTURE(folder);
  const PictureTable run(folder, start, ending);
  run.train_on_pictures();
  const std::string answers = run.output("predict run --input data/labels.csv");
  CHECK(csv_column(answers, 0)[39] == "colour");
  CHECK(csv_column(answers, 0)[40] == "ink");
  CHECK(csv_column(run.output("predict run --feed photo=" + folder + "/p1.png"), 0)[1] == "ink");
  CHECK(csv_column(run.output("predict run --input " + folder + "/p1.png"), 1)[1] == "ink");
  run.output("pack run --with-data --out run.tar.gz");
  REQUIRE(
      run.shell("cp \"$SOURCE\"/tests/formats/fixtures/grey.png " + folder + "/p1.png").status ==
      0);
  CHECK_THAT(run.refusal("evaluate run"), has_text("has changed since the run"));
  CHECK(nlohmann::json::parse(run.output("evaluate run.tar.gz --json")).at("accuracy") == 1);
}

TEST_CASE("a picture that is not there is named, and a row may name none") {
  const PictureTable run("data/train", "", ".png");
  run.train_on_pictures();
  run.write("new.csv", "photo,x\np1.png,1\n,2\np1.png,3\np0.png,4\n");
  CHECK_THAT(run.refusal("predict run --input new.csv"), has_text("dataset.image_folder"));
  const Outcome outcome =
      run.netkiln("predict run --input new.csv dataset.image_folder=data/train");
  CHECK_THAT(outcome.err, has_text("names no image in 1 row"));
  const Cells answers = csv_column(outcome.out, 0);
  REQUIRE(answers.size() == 5);
  CHECK(Cells{answers[1], answers[3], answers[4]} == Cells{"ink", "ink", "colour"});
  REQUIRE(run.shell("rm data/train/p7.png").status == 0);
  CHECK_THAT(run.refusal("check e.yaml"), has_text("p7.png"));
  REQUIRE(run.shell("cp -r data/train data/copy").status == 0);
  CHECK_THAT(run.refusal("check e.yaml"), has_text("several folders: 'copy', 'train'"));
}

TEST_CASE("init finds the pictures that a table names") {
  const PictureTable run("data/train", "", ".png");
  CHECK_THAT(run.output("init data/labels.csv --target y"),
             has_text("images: [photo]") && has_text("id: photo") && has_text("conv2d"));
  REQUIRE(run.shell("mv data/train far").status == 0);
  CHECK_THAT(run.output("init data/labels.csv --target y"),
             !has_text("images:") && has_text("dataset.image_folder"));
  run.output("init data/labels.csv --target y dataset.image_folder=far --out e/e.yaml");
  CHECK_THAT(run.netkiln("check e/e.yaml").out + run.netkiln("check e/e.yaml").err,
             has_text("12×20×3"));
}
