#include "trained_run.hpp"

using namespace netkiln::test;

namespace {

/// A siamese network on two pictures, with a class for each pixel of the first.
const TrainedRun& twins() {
  static const TrainedRun run;
  if (!std::filesystem::exists(run / "run")) {
    run.shell(R"(cp "$SOURCE"/tests/parity/fixtures/data/two_images.npz d.npz &&
                 python3 -m zipfile -e d.npz .)");
    run.write("e.yaml", R"(dataset: {type: npz, path: d.npz, inputs: [a, b], targets: [flag, mask]}
model:
  layers:
    - {type: conv2d, name: left, filters: 3, kernel: 2, stride: 2, activation: tanh, inputs: [a]}
    - {type: conv2d, name: right, shares: left, inputs: [b]}
    - {type: multiply, inputs: [left, right]}
    - {type: dense, name: flags, units: auto}
    - {type: conv_transpose2d, name: masks, filters: auto, kernel: 2, stride: 2, inputs: [left]}
heads:
  flag: {output: flags, loss: sigmoid_cross_entropy}
  mask: {output: masks, loss: softmax_cross_entropy, metrics: [accuracy]}
optimizer: {type: adam, learning_rate: 0.03}
training: {epochs: 5, batch_size: 8})");
    run.output("run e.yaml --out run --quiet");
  }
  return run;
}

std::string rows_in(const std::string& table) { return table.substr(table.find('\n')); }

}  // namespace

TEST_CASE("a layer's output needs only the inputs that it depends on") {
  const std::string whole = twins().output("predict run --layer left --input d.npz");
  CHECK(twins().output("predict run --layer left --input a_val.npy") == whole);
  // A shared layer has the same weights, and the same activation.
  CHECK(rows_in(twins().output("predict run --layer right --input - <a_val.npy")) ==
        rows_in(whole));
  CHECK_THAT(twins().refusal("predict run --input a_val.npy"),
             has_text("the model takes the inputs 'a' and 'b'"));
  for (const std::string file : {"a_val.npy", "e.yaml"}) {
    CHECK_THAT(twins().refusal("predict run --input - <" + file),
               has_text("standard input") && !has_text("/standard input"));
  }
}

TEST_CASE("an input that is only a target is needed for the loss alone") {
  const TrainedRun& run = twins();
  run.write("clean.yaml", R"(dataset: {type: npz, path: d.npz, inputs: [a, b]}
model: {layers: [{type: conv2d, filters: auto, kernel: 1, inputs: [a]}]}
heads: {clean: {target: b, loss: mse}}
optimizer: sgd)");
  run.output("run clean.yaml --out clean");
  CHECK(run.output("predict clean --input a_val.npy") == run.output("predict clean --input d.npz"));
  CHECK_THAT(run.refusal("predict clean --loss --input a_val.npy"), has_text("'a' and 'b'"));
  CHECK_THAT(run.netkiln("check clean.yaml heads.clean.target=a").err,
             has_text("no layer or head reads the input 'b'"));
}

TEST_CASE("any name of a shared layer lets it learn, and its tensors have the first") {
  const std::string table = twins().output("check e.yaml 'model.train_only=[right]'");
  CHECK_THAT(table, !has_text("conv2d (frozen)") && has_text("dense (frozen)"));
  CHECK_THAT(twins().read("run/model.safetensors"), has_text("left.weight") && !has_text("right."));
  CHECK_THAT(twins().refusal("check e.yaml 'optimizer.groups=[{match: right.*}]'"),
             has_text("'right.weight' is shared, and has the name 'left.weight'"));
  CHECK_THAT(
      twins().netkiln("check e.yaml 'optimizer.groups=[{match: \"*\"}, {match: left.*}]'").err,
      has_text("this group changes nothing"));
}

TEST_CASE("the schedule scales every group, whatever floor it has") {
  const TrainedRun& run = twins();
  run.output(
      "run e.yaml --out floor model.weights=run/model.safetensors "
      "'optimizer.groups=[{match: left.*, learning_rate: 0}]' "
      "'schedule={type: cosine, min_learning_rate: 0.01}'");
  const auto answers = [&run](const std::string& arguments) {
    return run.output("predict --input d.npz " + arguments);
  };
  CHECK(answers("floor --layer left") == answers("run --layer left"));
  CHECK(answers("floor --layer flags") != answers("run --layer flags"));
}

TEST_CASE("a class for each pixel needs an output of the target's height and width") {
  CHECK_THAT(twins().refusal("check e.yaml 'model.layers.masks.kernel=[1, 4]' "
                             "'model.layers.masks.stride=[1, 4]'"),
             has_text("gives N×4×12×3") && has_text("needs N×8×6×3"));
}

TEST_CASE("fine-tuning for fewer classes keeps the weights of those that remain") {
  const TrainedRun& run = twins();
  // `edge` has the classes 0 and 1, which `mask` has too.
  const Outcome tuned = run.netkiln(
      "run e.yaml --out fewer model.weights=run/model.safetensors optimizer.learning_rate=0 "
      "'dataset.targets=[flag, edge]' heads.mask.target=edge");
  REQUIRE(tuned.status == 0);
  CHECK_THAT(tuned.err, !has_text("fresh"));
  const std::string before = run.output("predict run --layer masks --input a_val.npy");
  const std::string after = run.output("predict fewer --layer masks --input a_val.npy");
  for (const auto& [then, now] : {std::pair{0, 0}, {1, 1}, {3, 2}, {4, 3}}) {
    CHECK(std::stod(csv_column(after, now).at(1)) ==
          Approx(std::stod(csv_column(before, then).at(1))).margin(1e-5));
  }
}

TEST_CASE(
    "a numeric target of pictures can be standardized, and a head that would drown others warns") {
  const TrainedRun run;
  run.write("e.yaml",
            R"(dataset: {type: inline, inputs: [[0], [1], [2]], targets: [1000, 2000, 3000]}
model: {layers: [{type: dense, name: out, units: 1}, {type: dense, name: back, units: 1, inputs: [input]}]}
heads:
  size: {output: out, loss: mse, metrics: [rmse]}
  copy: {output: back, target: input, loss: mse}
optimizer: {type: sgd, learning_rate: 0.2}
training: {steps: 200})");
  CHECK_THAT(run.netkiln("check e.yaml").err, has_text("the head 'size' reach 3000"));
  CHECK_THAT(run.netkiln("run e.yaml preprocess.standardize_targets=true --out run").err,
             !has_text("warning"));
  CHECK(run.info()["baseline"]["metrics"]["size.loss"].get<double>() == Approx(1));
  CHECK(std::stod(csv_column(run.output("predict run --feed input=3"), 0).at(1)) ==
        Approx(4000).margin(1));
}
