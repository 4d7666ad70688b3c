#include "config/reference.hpp"

#include "helpers.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"
#include "support/scratch.hpp"

using namespace netkiln;
using namespace netkiln::test;

namespace {

std::string schema_verdicts(const Scratch& folder, const std::string& files) {
  const Outcome outcome = folder.shell(
      "netkiln schema > schema.json && "
      "/usr/bin/python3 \"$SOURCE/tests/config/schema_check.py\" schema.json " +
      files);
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  return '\n' + outcome.out;
}

}  // namespace

TEST_CASE("list shows every component, or those of one kind") {
  const Scratch folder;
  const std::string all = folder.netkiln("list").out;
  for (const Registration& component : builtins()->all()) {
    CHECK_THAT(all, has_text("\n  " + component.name + ' '));
  }
  CHECK_THAT(folder.netkiln("list losses").out, has_text("huber") && !has_text("adam"));
  const Outcome misspelt = folder.netkiln("list optimiser");
  CHECK(misspelt.status == 2);
  CHECK_THAT(misspelt.err, has_text("did you mean 'optimizer'?"));
}

TEST_CASE("describe shows sections, and every kind that has the name") {
  const Scratch folder;
  CHECK_THAT(folder.netkiln("describe training").out,
             has_text("batch_size: a whole number ≥ 1, or all (default 32)"));
  CHECK_THAT(folder.netkiln("describe early_stopping").out, has_text("patience"));
  CHECK_THAT(folder.netkiln("describe constant").out,
             has_text("constant (initializer)") && has_text("constant (schedule)"));
  CHECK_THAT(folder.netkiln("describe dens").err, has_text("did you mean 'dense'?"));
  CHECK(folder.netkiln("describe").status == 2);
}

TEST_CASE("the reference in docs/ is up to date") {
  INFO("run: ./dev describe --markdown > docs/components.md");
  const bool is_current =
      read_file(source_folder() / "docs/components.md") == reference_markdown(*builtin_registry());
  CHECK(is_current);
}

TEST_CASE("the schema accepts the project's files and a run's config") {
  const Scratch folder;
  folder.write("config.yaml", to_yaml(checked(minimal, {"optimizer=adam"}).tree));
  folder.write("piece.yaml", "optimizer: {learning_rate: 1e-4}\ntraining:\nmetrics: accuracy\n");
  folder.write("vars.yaml", "vars: {n: 2}\nmodel: {layers: [{type: dense, units: $(n)}]}\n");
  folder.write("own.yaml", "modules: {mine: {forward: -x}}\nmodel: {layers: [mine]}\n");
  folder.shell("cp -R \"$SOURCE/experiments\" \"$SOURCE/configs\" .");
  CHECK_THAT(
      schema_verdicts(folder, "$(grep -rL ^plugins: . --include='*.yaml' --exclude-dir=families)"),
      has_text("valid ./experiments/mnist_sigmoid.yaml") && !has_text("invalid"));
}

TEST_CASE("the schema rejects misspelt keys and wrong values at any depth") {
  const Scratch folder;
  int count = 0;
  for (const char* text :
       {"sed: 1", "training: {epoch: 1}", "training: {early_stopping: {patients: 1}}",
        "optimizer: adan", "optimizer: {type: adam, momentum: 0.9}", "optimizer: {lr: 1}",
        "model: {layers: [{type: dense, unit: 1}]}", "model: {layers: [{type: dense, units: 0}]}",
        "model: {layers: [{type: block, layers: [{type: dropout, rat: 0.1}]}]}",
        "model: {layers: [{type: dense, activation: {type: relu, name: a}}]}",
        "model: {layers: [{units: 1}]}", "logging: {every: 5 seconds}", "seed: many"}) {
    folder.write(std::to_string(count++) + ".yaml", text);
  }
  CHECK_THAT(schema_verdicts(folder, "*.yaml"),
             has_text("invalid 12.yaml") && !has_text("\nvalid"));
}

TEST_CASE("the manual's experiment is a valid one") {
  const std::string manual = read_file(source_folder() / "docs/reference/experiments.md");
  const std::size_t start = manual.find("```yaml\n") + 8;
  CHECK(checked(manual.substr(start, manual.find("```", start) - start)).name == "digits");
}
