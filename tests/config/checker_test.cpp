#include <algorithm>
#include <filesystem>

#include "helpers.hpp"
#include "support/paths.hpp"

using namespace netkiln;
using namespace netkiln::test;

TEST_CASE("numbers and truth values are read as people mean them") {
  const Experiment experiment =
      checked(minimal + "name: no\nseed: 010\ntraining: {steps: 10_000, shuffle: False}\n",
              {"optimizer.learning_rate=1e-4", "training.batch_size=all"});
  CHECK(experiment.name == "no");
  CHECK(experiment.seed == 10);
  CHECK(experiment.training.steps == 10'000);
  CHECK_FALSE(experiment.training.shuffle);
  CHECK(experiment.training.batch_size.word == "all");
  CHECK(at(experiment.tree, "optimizer.learning_rate") == "0.0001");
}

TEST_CASE("defaults are filled in, without a place") {
  const Experiment experiment = checked(minimal + "training:\nlogging:\n");
  CHECK(at(experiment.tree, "training") ==
        "{epochs: 10, batch_size: 32, micro_batch: auto, shuffle: true, drop_last: false, "
        "refit: false, weighted_metrics: true, augment: [], "
        "precision: f32, arithmetic: native}");
  CHECK(experiment.schedule.type() == "constant");
  CHECK_FALSE(experiment.tree.find("seed")->place.source);
  CHECK(experiment.place("model.layers.hidden.units").column == 53);
  CHECK(experiment.place("optimizer.nesterov").line == 4);
  CHECK_FALSE(experiment.training.early_stopping);
  CHECK(checked(minimal, {"training.early_stopping={}"}).training.early_stopping->patience == 10);
}

TEST_CASE("unnamed layers are numbered by type within their list, past taken names") {
  const Value tree =
      checked(minimal, {"model.layers=[relu, {type: tanh, name: relu_2}, relu, tanh, "
                        "{type: block, layers: [relu]}]"})
          .tree;
  CHECK(layer_names(tree.find("model")->find("layers")->items) ==
        std::vector<std::string>{"relu_1", "relu_2", "relu_3", "tanh_1", "block_1"});
  CHECK(at(tree, "model.layers.2.name") == "relu_3");
  CHECK(at(tree, "model.layers.4.layers.0.name") == "relu_1");
}

TEST_CASE("independent mistakes come together, in the file's order, and each only once") {
  const auto found = diagnostics_of([] {
    checked(
        "optimiser: adam\nloss: msee\ndataset: mnist\nmodel:\n  layers:\n"
        "    - &a {type: dense, unit: 10}\n    - *a\nseed: x\ntraining: {epochs: 1, steps: 2}\n");
  });
  REQUIRE(found.size() == 5);
  CHECK(found[0].hint == "did you mean 'optimizer'?");
  CHECK(found[1].hint == "did you mean 'mse'?");
  CHECK(found[2].text() ==
        "test.yaml:6:24: error: layer 'dense' has no option 'unit'\n"
        "    - &a {type: dense, unit: 10}\n"
        "                       ^~~~ did you mean 'units'?");
  CHECK(found[3].place.line == 8);
  CHECK(found[4].message == "'training' has both 'epochs' and 'steps'");
}

TEST_CASE("a wrong value gives one error that says what is wanted") {
  const Refusal refusal = GENERATE(values<Refusal>({
      {"model.layers.hidden.units=0", "'units' of layer 'dense' must be a whole number ≥ 1"},
      {"model.layers.hidden.units=-5", "but found '-5'"},
      {"model.layers.hidden.units=2.5", "but found '2.5'"},
      {"model.layers.hidden.units=atuo", "did you mean 'auto'?"},
      {"model.layers.hidden.activation={type: relu, name: a}", "has no option 'name'"},
      {"model.layers.hidden.weight_init={type: normal, stdev: 1}", "did you mean 'stddev'?"},
      {"model.layers.2.name=hidden", "two layers are named 'hidden'"},
      {"model.layers=[]", "'model.layers' is empty"},
      {"model.layers=[{typ: relu}]", "did you mean 'type'?"},
      {"model.layers=[{type: conv2d, filters: 1, kernel: [1, 2, 3]}]", "or a list of 2"},
      {"model.layers=[{type:relu}]", "with a colon and a space"},
      {"model.layers.hidden.activation=none", "write null"},
      {"lr=0.1", "under 'optimizer', as 'learning_rate'"},
      {"optimizer.groups=[{match: '*.bias', lr: 0}]", "did you mean 'learning_rate'?"},
      {"model.layers=[{type: dense, name: left, units: 2}, {type: dense, shares: lft}]",
       "did you mean 'left'?"},
      {"model.layers=[{type: block, name: b, shares: b}]", "no earlier layer in its list"},
      {"model.layers=[{type: dense, name: a, units: 2}, {type: conv2d, shares: a}]",
       "types differ: conv2d and dense"},
      {"model=null", "'model' needs 'layers'"},
      {"model.layers.hidden.weight_init={type: uniform, low: 2, high: 1}",
       "initializer 'uniform':"},
      {"optimizer.learning_rate=0,1", "without commas"},
      {"optimizer.learning_rate=.nan", "must be a number"},
      {"optimizer.learning_rate=null", "but found nothing"},
      {"optimizer=null", "write 'optimizer: adam'"},
      {"loss=cross_entropy", "did you mean 'softmax_cross_entropy'?"},
      {"model.layers=[{type: Linear}]", "did you mean 'dense'?"},
      {"model.layers=[{type: dense, out_features: 3}]", "did you mean 'units'?"},
      {"loss=null", "needs a 'loss'"},
      {"loss=accuracy", "it is of the kind 'metric'"},
      {"dataset=null", "give 'model.inputs'"},
      {"name=../up", "cannot name a folder"},
      {"metrics=[f1, f1]", "lists 'f1' twice"},
      {"training=3", "must be a map"},
      {"training.shuffle=maybe", "true or false"},
      {"training.precision=f16", "bf16"},
      {"training.early_stopping.metric=test.loss", "names a test metric"},
      {"training.early_stopping.metric=train.loss", "cannot use the split 'train'"},
      {"training.early_stopping.metric=f1", "add it to 'metrics'"},
      {"sweep.metric=test.loss", "names a test metric"},
      {"logging.evaluate_on=[valid]", "did you mean 'validation'?"},
      {"logging.every=100", "like '100 steps'"},
      {"logging.every=0 steps", "a count above 0"},
      {"logging.every=5 seconds", "must be N steps or epochs"},
      {"split.test=1.5", "neither a fraction nor a count"},
      {"split={folds: 5, validation: 0.1}", "both 'validation' and 'folds'"},
      {"split={folds: 5, fold: 5}", "0 to 4"},
      {"split.fold=1", "needs 'split.folds'"},
  }));
  CAPTURE(refusal.input);
  const auto found = diagnostics_of([&] { checked(minimal, {refusal.input}); });
  REQUIRE(std::ranges::count(found, "error", &Diagnostic::severity) == 1);
  CHECK_THAT(found[0].text(), has_text(refusal.message));
  CHECK(found[0].place.source);
}

TEST_CASE("clock time and no time at all are taken where they are declared") {
  const Experiment experiment = checked(
      minimal, {"logging.checkpoint_every=2 minutes", "schedule={type: cosine, warmup: 0 steps}"});
  CHECK(experiment.logging.checkpoint_every.text() == "120 seconds");
}

TEST_CASE("a flood of mistakes is cut short") {
  const auto found =
      diagnostics_of([] { checked(minimal, {"metrics=[" + repeated("x,", 5000) + "]"}); });
  CHECK(found.size() == 51);
}

TEST_CASE("an experiment whose config.yaml would be past the limits is refused") {
  CHECK_THROWS_WITH(checked(minimal, {"model.layers=[" + repeated("relu,", 30'000) + "]"}),
                    has_text("the experiment is too large"));
}

TEST_CASE("a checked tree is written so that it checks to the same tree") {
  std::vector<Value> trees{overridden(
      minimal, {"name='true'", "model.weights=a b:#c", "training.early_stopping={}",
                "optimizer.weight_decay=1e-9", "sweep.parameters.loss=[mse, 'hinge', '1', {a: ~}]",
                "dataset={type: inline, inputs: [[1, 2], [3, 4]], targets: [no, 'null']}"})};
  for (const auto& file : std::filesystem::directory_iterator(source_folder() / "experiments")) {
    if (file.path().extension() == ".yaml" && !read_experiment(file, {}).find("plugins")) {
      trees.push_back(read_experiment(file, {}));
    }
  }
  CHECK(trees.size() > 5);
  const auto registry = builtin_registry();
  for (const Value& tree : trees) {
    const Value first = check_experiment(tree, registry).tree;
    CAPTURE(to_yaml(first));
    CHECK(same_tree(check_experiment(yaml(to_yaml(first)), registry).tree, first));
    CHECK(same_tree(check_experiment(first, registry).tree, first));
  }
}
