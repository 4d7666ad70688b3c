#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "archive/run.hpp"
#include "support/catch.hpp"
#include "support/hash.hpp"
#include "support/runs.hpp"

namespace netkiln::test {
namespace {

struct RecordedTable {
  Scratch scratch;

  /// Line 12 is a total. With `split.method=last`, the last rows are held out.
  RecordedTable() {
    std::string text = "shop,x,y\n";
    for (int row = 1; row <= 10; ++row) {
      text += fmt::format("{},{},{}\n", row % 2 == 0 ? "a" : "b", row, row * row);
    }
    scratch.write("t.csv", text + "Total,55,385\n");
    scratch.write("e.yaml",
                  "dataset: {type: csv, path: t.csv, target: y}\n"
                  "split: {validation: 2, test: 3, method: last}\n"
                  "model: {layers: [{type: dense, units: auto}]}\n"
                  "loss: mse\noptimizer: sgd\ntraining: {steps: 4}\n");
    succeed(scratch, "netkiln run e.yaml --out run --threads 1");
  }

  nlohmann::json stored(const std::string& file) const {
    return nlohmann::json::parse(scratch.read(file));
  }

  /// As if a version with other guesses had written it.
  void rewrite(const std::string& name, const nlohmann::json& json) const {
    const std::string old = sha256(scratch.read("run/" + name));
    scratch.write("run/" + name, json.dump());
    edit_file(scratch, "run/run.json", old, sha256(json.dump()));
  }

  double loss_on(const std::string& split) const {
    return nlohmann::json::parse(
               succeed(scratch, "netkiln evaluate run --json --split " + split).out)
        .at("loss");
  }
};

}  // namespace

TEST_CASE_METHOD(RecordedTable, "a run keeps its schema and its split") {
  CHECK(stored("run/split.json").at(0).at("splits") == "t5v2x3");
  const nlohmann::json table = stored("run/schema.json").at(0);
  CHECK(table.at("sha256") == sha256(scratch.read("t.csv")));
  CHECK(table.at("schema").at("skipped").at(0).at("first") == 12);
  CHECK_THAT(succeed(scratch, "netkiln verify run && netkiln reproduce run").out,
             has_text("identical"));
}

TEST_CASE_METHOD(RecordedTable, "a recorded file is read and divided as the run says") {
  const double on_test_rows = loss_on("test");
  nlohmann::json schema = stored("run/schema.json");
  schema[0]["schema"].erase("skipped");
  rewrite("schema.json", schema);
  CHECK_THAT(scratch.netkiln("evaluate run").err, has_text("is now read as having 11"));

  nlohmann::json split = stored("run/split.json");
  split[0]["rows"] = 11;
  split[0]["splits"] = "t5v2-x3";
  rewrite("split.json", split);
  CHECK(loss_on("test") > 2 * on_test_rows);

  // The rows that the stored split trained on are never held out, though `split` says otherwise.
  split[0]["splits"] = "x3v2-t5";
  rewrite("split.json", split);
  succeed(scratch,
          "netkiln run e.yaml model.weights=run/model.safetensors --out tuned --threads 1");
  CHECK(stored("tuned/split.json").at(0).at("splits") == "tv2x3t5");
  succeed(scratch, "rm -r run && netkiln reproduce tuned");
}

TEST_CASE_METHOD(RecordedTable, "the lines to skip are those of one file, and JSON is new rows") {
  succeed(scratch, "netkiln run e.yaml dataset.skip_rows=2-3 --out fewer --threads 1");
  CHECK(stored("fewer/split.json").at(0).at("rows") == 8);
  succeed(scratch, "cp t.csv copy.csv");
  CHECK_THAT(succeed(scratch, "netkiln evaluate fewer --input copy.csv").out, has_text("8 rows"));
  scratch.write("new.csv", "shop,x,y\na,1,0\nb,2,0\na,3,0\n");
  scratch.write("new.jsonl", R"({"x": 1, "shop": "a", "y": 0})"
                             "\n"
                             R"({"y": 0, "shop": "b", "x": 2})");
  for (const std::string command : {"predict", "evaluate --json"}) {
    const std::string start = "netkiln " + command + " fewer --input ";
    CHECK(succeed(scratch, start + "new.csv dataset.skip_rows=4").out ==
          succeed(scratch, start + "new.jsonl").out);
  }
}

}  // namespace netkiln::test
