#include <algorithm>
#include <nlohmann/json.hpp>

#include "support/catch.hpp"
#include "support/paths.hpp"
#include "support/scratch.hpp"

using namespace netkiln::test;

namespace {

/// Runs an experiment into `out`, and returns the final metrics.
nlohmann::json metrics_of(const Scratch& scratch, const std::string& name,
                          const std::string& arguments, const std::string& out) {
  const Outcome outcome =
      scratch.netkiln("run $SOURCE/experiments/" + name + ".yaml " + arguments + " --out " + out);
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  return nlohmann::json::parse(scratch.read(out + "/run.json"))["metrics"];
}

}  // namespace

TEST_CASE("quadratic fits the parabola") {
  const Scratch scratch;
  std::vector<double> losses;
  for (int seed = 0; seed < 9; ++seed) {
    const std::string number = std::to_string(seed);
    losses.push_back(metrics_of(scratch, "quadratic", "seed=" + number, number)["train"]["loss"]);
  }
  std::ranges::sort(losses);
  CHECK(losses[4] <= 0.0045);
  CHECK(losses[0] >= 0.002);
}

TEST_CASE("feed_multiply multiplies") {
  CHECK(Scratch()
            .netkiln("predict $SOURCE/experiments/feed_multiply.yaml --feed input_1=7 input_2=10")
            .out == "mul_out\n70\n");
}

TEST_CASE("the perceptron separates its points, and answers with their labels") {
  const Scratch scratch;
  CHECK(metrics_of(scratch, "perceptron", "", "run")["train"]["accuracy"] == 1);
  CHECK_THAT(scratch.netkiln("predict run --feed input=4,3").out, has_text("\n1,"));
  CHECK_THAT(scratch.netkiln("predict run --feed input=0,2").out, has_text("\n-1,"));
}

TEST_CASE(
    "mnist_sigmoid's first epoch reaches the published figure, with the same bytes on any "
    "threads") {
  real_data("mnist");
  const Scratch scratch;
  CHECK(metrics_of(scratch, "mnist_sigmoid", "training.epochs=1", "epoch")["test"]["accuracy"]
            .get<double>() == Approx(0.8929).margin(0.006));
  const auto files = [&](const std::string& arguments, const std::string& out) {
    metrics_of(scratch, "mnist_sigmoid",
               "training.steps=20 split.validation=55000 logging.evaluate_on=[] " + arguments, out);
    return std::pair{scratch.read(out + "/metrics.jsonl"),
                     scratch.read(out + "/model.safetensors")};
  };
  const auto alone = files("--threads 1", "1");
  for (const std::string threads : {"2", "3", "8"}) {
    CHECK((files("--threads " + threads, threads) == alone));
  }
  const auto reseeded = files("seed=1", "reseeded");
  CHECK((reseeded.first != alone.first && reseeded.second != alone.second));
}

TEST_CASE("mnist_relu warns of its last ReLU, and learns without it") {
  real_data("mnist");
  const Scratch scratch;
  CHECK_THAT(scratch.netkiln("check $SOURCE/experiments/mnist_relu.yaml").err,
             has_text("ReLU on the logits"));
  CHECK(metrics_of(scratch, "mnist_relu_linear", "", "run")["test"]["accuracy"] >= 0.965);
}

TEST_CASE("the autoencoders and the siamese network soon beat their baselines") {
  const std::string name = GENERATE("fashion_autoencoder", "fashion_siamese", "fashion_vae");
  const Scratch scratch;
  // Debian's 10,000 test pictures stand in for the whole dataset.
  const std::string files = "/usr/share/datasets/fashion-mnist/t10k-";
  const std::string rows = "{type: idx, scale: 0.0039215, inputs: " + files +
                           "images-idx3-ubyte.gz, targets: " + files + "labels-idx1-ubyte.gz}";
  const nlohmann::json metrics =
      metrics_of(scratch, name,
                 "'dataset" + std::string(name == "fashion_siamese" ? ".of=" : "=") + rows +
                     "' split.validation=0.1 training.steps=150 training.batch_size=32",
                 "run");
  CHECK(metrics["validation"]["loss"].get<double>() <
        0.8 * nlohmann::json::parse(scratch.read("run/run.json"))["baseline"]["metrics"]["loss"]
                  .get<double>());
}

TEST_CASE("the convolutional experiments pass every check") {
  const std::string name = GENERATE("mnist_lenet", "fashion_cnn", "fashion_resnet");
  const Outcome outcome =
      Scratch().netkiln("check $SOURCE/experiments/" + name + ".yaml dataset=fashion_mnist");
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.out, has_text("conv2d") && has_text("memory:"));
}
