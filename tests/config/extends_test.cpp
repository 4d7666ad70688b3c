#include <fmt/format.h>

#include "helpers.hpp"
#include "support/scratch.hpp"

using namespace netkiln;
using namespace netkiln::test;

namespace {

Value extended(const std::string& base, const std::string& child) {
  const Scratch folder;
  folder.write("base.yaml", base);
  return read_experiment(folder.write("child.yaml", "extends: base.yaml\n" + child), {});
}

}  // namespace

TEST_CASE("extends merges maps, later files winning, and replaces lists") {
  const Scratch folder;
  folder.write("a.yaml",
               "name: a\nseed: 1\nmetrics: [f1, auc]\ntraining: {epochs: 1, shuffle: no}");
  folder.write("b.yaml", "seed: 2\ntraining: {epochs: 2}");
  const Value tree =
      read_experiment(folder.write("c.yaml", "extends: [a.yaml, b.yaml]\nmetrics: [mae]"), {});
  CHECK(to_flow_yaml(tree) ==
        "{seed: 2, metrics: [mae], training: {epochs: 2, shuffle: no}, name: c}");
}

TEST_CASE("a component keeps its options only while its type stays") {
  const std::string base = "optimizer: {type: sgd, momentum: 0.9}";
  CHECK(at(extended(base, "optimizer: {type: adam}"), "optimizer") == "{type: adam}");
  CHECK(at(extended(base, "optimizer: sgd"), "optimizer") == "{type: sgd, momentum: 0.9}");
  CHECK(at(extended("optimizer: sgd", "optimizer: {momentum: 0.5}"), "optimizer") ==
        "{type: sgd, momentum: 0.5}");
  CHECK(at(extended("optimizer: {learning_rate: 2}", "optimizer: adam"), "optimizer") ==
        "{learning_rate: 2, type: adam}");
}

TEST_CASE("a length replaces the extended file's other length") {
  CHECK(at(extended("training: {epochs: 3}", "training: {steps: 5}"), "training") == "{steps: 5}");
}

TEST_CASE("an empty section changes nothing, and null removes") {
  CHECK(at(extended("split: {test: 3}", "split:\nseed: 1"), "split") == "{test: 3}");
  CHECK(at(extended("split: {test: 3}", "split: null"), "split") == "null");
}

TEST_CASE("a path starts from the file that writes it, and an override's from the working folder") {
  const Scratch folder;
  folder.write("parts/base.yaml", minimal + "plugins: [../mine.cpp]\n");
  const auto file = folder.write("runs/deep/a.yaml",
                                 "extends: ../../parts/base.yaml\nmodel: {weights: w.safetensors}");
  const auto root = std::filesystem::canonical(folder.path());
  const Value tree = read_experiment(file, {});
  CHECK(plugin_paths(tree).at(0).text == root / "mine.cpp");
  CHECK(plugin_paths(tree).at(0).place.source->folder == root / "parts");
  CHECK(check_experiment(tree, builtins()).model.weights.text == root / "runs/deep/w.safetensors");
  CHECK(
      check_experiment(read_experiment(file, {"model.weights=v"}), builtins()).model.weights.text ==
      std::filesystem::current_path() / "v");
}

TEST_CASE("a file that cannot be an experiment says why") {
  const Refusal refusal = GENERATE(values<Refusal>({
      {"", "a.yaml: error: the file is empty"},
      {"# only a comment\n", "the file is empty"},
      {"- dense\n", "a map of keys, but found a list"},
      {"extends: absent.yaml\n", "a.yaml:1:10: error:"},
      {"extends: {a: b}\n", "'extends' takes paths"},
      {"extends: a.yaml\n", "goes in a circle"},
      {"extends: b.yaml\n", "b.yaml:1:10: error: 'extends' goes in a circle"},
  }));
  const Scratch folder;
  folder.write("b.yaml", "extends: ./a.yaml\n");
  CHECK_THROWS_WITH(read_experiment(folder.write("a.yaml", refusal.input), {}),
                    has_text(refusal.message));
}

TEST_CASE("a repeated key, a misspelt one and a wrong override are told together") {
  const Scratch folder;
  const auto file = folder.write("a.yaml", minimal + "sed: 1\nloss: mse\n");
  const auto found = diagnostics_of([&] { read_experiment(file, {"model.layers.9.units=1"}); });
  REQUIRE(found.size() == 4);
  CHECK(found[0].hint == "did you mean 'seed'?");
  CHECK(found[1].message == "the key 'loss' is repeated");
  CHECK(found[2].place.line == 3);
  CHECK(found[3].place.source->name == "override");
}

TEST_CASE("a small diamond of extends is read, and a tower of them is refused") {
  const Scratch folder;
  folder.write("0.yaml", "seed: 7");
  for (int i = 1; i <= 40; ++i) {
    folder.write(fmt::format("{}.yaml", i), fmt::format("extends: [{0}.yaml, {0}.yaml]", i - 1));
  }
  CHECK(at(read_experiment(folder / "3.yaml", {}), "seed") == "7");
  CHECK_THROWS_WITH(read_experiment(folder / "40.yaml", {}), has_text("limit of 100 files"));
}
