#include "support/catch.hpp"
#include "support/scratch.hpp"

using namespace netkiln::test;

TEST_CASE("a mistake on the command line exits 2 and says what to type") {
  const auto [arguments, hint] = GENERATE(table<std::string, std::string>({
      {"evalute run", "did you mean 'evaluate'?"},
      {"plugin nwe x", "did you mean 'new'?"},
      {"train x.yaml", "did you mean 'run'?"},
      {"help run", "netkiln COMMAND --help"},
      {"run x.yaml --epochs 3", "KEY=VALUE"},
      {"run", "netkiln run --help"},
      {"run x.yaml --threads 0", "--threads"},
      {"", "Usage:"},
  }));
  const Outcome outcome = Scratch().netkiln(arguments);
  CHECK(outcome.status == 2);
  CHECK(outcome.out.empty());
  CHECK_THAT(outcome.err, has_text(hint));
}

TEST_CASE("help and the version go to standard output") {
  CHECK_THAT(Scratch().netkiln("--help").out, has_text("reproduce"));
  CHECK(Scratch().netkiln("--version").out.starts_with("netkiln 0."));
}

TEST_CASE("a result that cannot be written is a failure") {
  CHECK(Scratch().netkiln("schema >/dev/full").status == 1);
}

TEST_CASE("the profile has each layer's phases and oneDNN's kernels") {
  const Outcome outcome = Scratch().netkiln(
      "run $SOURCE/experiments/quadratic.yaml model.layers.hidden.units=100 training.steps=5 "
      "--profile --quiet");
  CHECK_THAT(outcome.out + outcome.err, has_text("layer 'hidden'") && has_text("backward") &&
                                            has_text("GFLOP/s") && !has_text("ref"));
}

TEST_CASE("the profile leaves out the first step, unless it is the only one") {
  const auto [steps, counted] = GENERATE(table<int, int>({{1, 1}, {2, 1}, {5, 4}}));
  const Outcome outcome = Scratch().netkiln(
      "run $SOURCE/experiments/quadratic.yaml --profile training.steps=" + std::to_string(steps));
  CHECK_THAT(outcome.out + outcome.err,
             has_text("steps profiled: " + std::to_string(counted) + "\n"));
}

// A process of its own, since a larger workspace left by an earlier layer would hide an overflow.
TEST_CASE("a strided 1×1 convolution of a colour image stays within its memory") {
  const Outcome outcome = Scratch().netkiln(
      "run $SOURCE/experiments/quadratic.yaml training.steps=1 --quiet --threads 1 "
      "'model.layers=[{type: dense, units: 768}, {type: reshape, shape: [16, 16, 3]}, "
      "{type: conv2d, filters: 4, kernel: 1, stride: 2}, {type: dense, units: 1}]'");
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.out, has_text("completed after 1 step in"));
}
