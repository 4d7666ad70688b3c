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
