#include "helpers.hpp"

using namespace netkiln;
using namespace netkiln::test;

TEST_CASE("an override reaches a list's item by name, automatic name or index") {
  const std::string item = GENERATE("dense_1", "2");
  const Value tree =
      overridden(minimal, {"model.layers.hidden.units=256", "model.layers." + item + ".units=3"});
  CHECK(at(tree, "model.layers") ==
        "[{type: dense, name: hidden, units: 256}, relu, {type: dense, units: 3}]");
}

TEST_CASE("an override reaches into blocks, dotted names and other lists") {
  const Value tree = overridden(
      "model: {layers: [{type: block, layers: [dropout]}, {type: dense, name: fc.0}, "
      "{type: dense, name: fc}, {type: dense, name: '0'}]}\nmetrics: [accuracy, top_k_accuracy]",
      {"model.layers.block_1.layers.dropout_1.rate=0.1", "model.layers.fc.0.units=1",
       "model.layers.fc.units=2", "model.layers.0.units=3", "metrics.top_k_accuracy.k=2"});
  CHECK(at(tree, "model.layers.0.layers") == "[{type: dropout, rate: 0.1}]");
  for (const std::string layer : {"1", "2", "3"}) {
    CHECK(at(tree, "model.layers." + layer + ".units") == layer);
  }
  CHECK(at(tree, "metrics") == "[accuracy, {type: top_k_accuracy, k: 2}]");
}

TEST_CASE("a star is every item that has the rest of the path") {
  const std::string text =
      "model: {layers: [{type: dense, activation: relu}, relu, {type: dense, activation: elu}, "
      "{type: block, layers: [{type: dropout, rate: 0.5}, {type: dense, activation: relu}]}]}\n"
      "heads: {a: {weight: 2}, b: {weight: null}}";
  const Value tree = overridden(text, {"model.layers.*.activation=tanh", "heads.*.weight=1",
                                       "model.layers.*.layers.*.rate=0"});
  CHECK(at(tree, "model.layers") ==
        "[{type: dense, activation: tanh}, relu, {type: dense, activation: tanh}, {type: block, "
        "layers: [{type: dropout, rate: 0}, {type: dense, activation: relu}]}]");
  CHECK(at(tree, "heads") == "{a: {weight: 1}, b: {weight: null}}");
  CHECK(at(overridden(text, {"model.layers.*.activation.type=gelu"}), "model.layers.2") ==
        "{type: dense, activation: {type: gelu}}");
  CHECK_THROWS_WITH(overridden(text, {"model.layers.*.units=3"}),
                    has_text("no item of 'model.layers' has 'units'"));
  CHECK_THROWS_WITH(overridden(text, {"training.augment.*.p=1"}), has_text("no 'training'"));
}

TEST_CASE("overrides address the layers as they were written") {
  CHECK(at(overridden("model: {layers: [relu, relu]}",
                      {"model.layers.relu_1=tanh", "model.layers.relu_2=elu"}),
           "model.layers") == "[tanh, elu]");
}

TEST_CASE("a change of type comes first, and names what it drops") {
  const std::string change = GENERATE("optimizer=adam", "optimizer.type=adam");
  Value tree = GENERATE(yaml(minimal), checked(minimal).tree);
  const auto dropped =
      apply_settings(tree, {parse_override("optimizer.beta1=0.8"), parse_override(change)});
  CHECK(at(tree, "optimizer") == "{type: adam, beta1: 0.8}");
  CHECK(dropped == std::vector<std::string>{
                       "changing optimizer from sgd to adam drops learning_rate, momentum"});
}

TEST_CASE("naming the same type keeps the options") {
  CHECK(at(overridden(minimal, {"optimizer=sgd"}), "optimizer.momentum") == "0.9");
}

TEST_CASE("a layer of a new type keeps its name") {
  CHECK(at(overridden(minimal, {"model.layers.hidden.rate=0.2", "model.layers.hidden=dropout"}),
           "model.layers.0") == "{type: dropout, name: hidden, rate: 0.2}");
}

TEST_CASE("epochs and steps replace each other, also in a checked tree") {
  Value tree = checked(minimal).tree;
  apply_overrides(tree, {"training.steps=7"});
  const TrainingSection training = check_experiment(tree, builtins()).training;
  CHECK(training.steps == 7);
  CHECK_FALSE(training.epochs);
  CHECK(at(overridden("training: {steps: 1}", {"training.epochs=2"}), "training") == "{epochs: 2}");
}

TEST_CASE("a way to cut a text replaces the one before") {
  const std::string old = GENERATE("characters", "{words: 500}", "{bpe: 900}");
  const std::string text = "dataset: {type: text, tokens: " + old + "}";
  for (const std::string change :
       {"dataset.tokens={bpe: 400}", "dataset.tokens.bpe=400", "dataset={tokens: {bpe: 400}}"}) {
    CHECK(at(overridden(text, {change}), "dataset") == "{type: text, tokens: {bpe: 400}}");
  }
  CHECK(at(overridden(text, {"dataset.tokens=words"}), "dataset.tokens") == "words");
}

TEST_CASE("an override's value is YAML") {
  const Value tree = overridden(minimal, {"metrics=[f1, auc]", "split={test: 5}", "name='a=b: c'",
                                          "sweep.parameters.optimizer.momentum=[0, 0.5]"});
  CHECK(at(tree, "metrics") == "[f1, auc]");
  CHECK(at(tree, "split") == "{test: 5}");
  CHECK(tree.find("name")->text == "a=b: c");
  CHECK(at(tree, "sweep") == "{parameters: {optimizer.momentum: [0, 0.5]}}");
}

TEST_CASE("a mistake in an override is shown in the override") {
  const Refusal refusal = GENERATE(values<Refusal>({
      {"optimizer.momentun=0.1",
       "override:1:11: error: optimizer 'sgd' has no option 'momentun'\noptimizer.momentun=0.1\n"
       "          ^~~~~~~~ did you mean 'momentum'?"},
      {"trainig.epochs=1", "did you mean 'training'?"},
      {"epochs=1", "it belongs under 'training'"},
      {"model.layers.hiden.units=1", "did you mean 'hidden'?"},
      {"model.layers.3.units=1", "its items are 0 to 2"},
      {"training.epochs=many", "override:1:17: error:"},
      {"training.epochs", "has no value"},
      {"training.epochs=", "has no value"},
      {"name=#1", "put it in quotes"},
      {"training..epochs=1", "is not a key"},
      {"metrics=[f1", "override:1:9: error: this '[' is never closed"},
      {"name='a", "this quote is never closed"},
      {"extends=a.yaml", "cannot be overridden"},
  }));
  CHECK_THROWS_WITH(checked(minimal, {refusal.input}), has_text(refusal.message));
}

TEST_CASE("an override of an anchored value may leave none of its aliases behind") {
  const std::string text =
      "model:\n  layers:\n"
      "    - &first\n      type: dense\n      name: a\n      units: &w 32\n      bias: false\n"
      "    - {type: dense, name: b, units: *w, weight_init: &init {type: normal}}\n"
      "    - {<<: *first, name: c, units: 4, weight_init: *init}\n";
  CHECK_THROWS_WITH(overridden(text, {"model.layers.a.units=64"}),
                    has_text("model.layers.b.units") && has_text("vars.width"));
  CHECK_THROWS_WITH(overridden(text, {"model.layers.a.bias=true"}),
                    has_text("model.layers.c.bias"));
  CHECK_THROWS_WITH(overridden(text, {"model.layers.b.weight_init.stddev=2"}),
                    has_text("model.layers.c.weight_init"));
  CHECK(at(overridden(text, {"model.layers.b.units=64"}), "model.layers.0.units") == "32");
  CHECK(at(overridden(text, {"model.layers.a.name=z"}), "model.layers.2.name") == "c");
  CHECK(at(overridden(text, {"model.layers.a.units=64", "model.layers.b.units=32"}),
           "model.layers.0.units") == "64");
  // A star makes copies too, but of no anchor.
  Value tree = overridden(text, {"model.layers.*.units=8"});
  apply_overrides(tree, {"model.layers.b.units=9"});
  CHECK(at(tree, "model.layers.2.units") == "8");
}
