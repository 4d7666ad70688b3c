#include <fmt/format.h>

#include <random>

#include "trained_run.hpp"

namespace netkiln::test {
namespace {

/// Lines of `x,kind,y`, where x has so many different values.
std::string drawn_lines(int count, unsigned values, unsigned seed) {
  std::mt19937 chance(seed);
  std::string lines;
  for (int row = 0; row < count; ++row) {
    const auto x = chance() % values;
    const auto kind = chance() % 2;
    lines += fmt::format("{},k{},{}\n", x, kind, (x + kind + chance() % 2) % 3);
  }
  return lines;
}

TEST_CASE("evaluate counts the rows that were trained on, however their file is saved") {
  const TrainedRun run;
  const std::string trained = drawn_lines(80, 1'000'000, 1);
  run.write("t.csv", "x,kind,y\n" + trained + drawn_lines(20, 1'000'000, 2));
  run.train(
      "dataset: {type: csv, path: t.csv, target: y}\nsplit: {validation: 20, method: last}\n"
      "loss: mse");
  const auto said = [&run](const std::string& file) {
    return run.netkiln("evaluate run --input " + file).err;
  };
  run.shell("awk -F, '{print $3 \";\" $2 \";\" $1 (NR > 1 ? \",0\" : \"\")}' t.csv > again.csv");
  CHECK_THAT(said("again.csv"), has_text("warning: the model was trained on 80 of the 100 rows"));
  run.write("new.csv", "x,kind,y\n" + drawn_lines(50, 1'000'000, 3));
  CHECK_THAT(said("new.csv"), !has_text("train"));
  run.write("one.csv", run.read("new.csv") + trained.substr(0, trained.find('\n') + 1));
  CHECK_THAT(said("one.csv"), has_text("trained on 1 of the 51 rows"));
  run.shell("rm t.csv");
  CHECK_THAT(said("again.csv"), has_text("not compared with the training rows"));
}

TEST_CASE("new rows that repeat training rows only by chance get no warning") {
  const unsigned values = GENERATE(2U, 30U, 300U);
  const TrainedRun run;
  run.write("t.csv", "x,kind,y\n" + drawn_lines(300, values, 1));
  run.train("dataset: {type: csv, path: t.csv, target: y}\nloss: mse");
  run.write("new.csv", "x,kind,y\n" + drawn_lines(300, values, 2));
  CHECK_THAT(run.netkiln("evaluate run --input new.csv").err, !has_text("trained on"));
  run.write("again.csv", run.read("t.csv") + '\n');
  CHECK_THAT(run.netkiln("evaluate run --input again.csv").err, has_text("on 300 of the 300 rows"));
}

TEST_CASE("a target is an input of an NPZ file's model only if that is asked for") {
  const TrainedRun run;
  run.shell(R"(cp "$SOURCE"/tests/parity/fixtures/data/two_images.npz d.npz)");
  run.write("e.yaml", R"(dataset: {type: npz, path: d.npz, inputs: [a, flag], targets: [flag]}
model: {layers: [{type: dense, units: auto, inputs: [a]}]}
loss: mse
optimizer: sgd
training: {steps: 1})");
  CHECK_THAT(run.refusal("check e.yaml"), has_text("the target 'flag' is also an input"));
  run.output(
      "check e.yaml 'dataset.inputs=[a, b]' 'dataset.targets=[b]' "
      "dataset.targets_as_inputs=true");
}

}  // namespace
}  // namespace netkiln::test
