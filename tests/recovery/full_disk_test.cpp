#include <set>

#include "archive/run.hpp"
#include "faulty.hpp"
#include "support/catch.hpp"
#include "support/runs.hpp"

namespace netkiln::test {
namespace {

/// Such as "sync run.json", from the fault's report and netkiln's message.
std::string failed_call(const std::string& err) {
  const std::size_t call = err.find("[fault at ") + 10;
  const std::size_t end = err.find("': No space left on device");
  if (end == std::string::npos) {
    return "no message";
  }
  const std::size_t name = err.find_last_of("/'", end - 1) + 1;
  return err.substr(call, err.find(']', call) - call) + ' ' + err.substr(name, end - name);
}

}  // namespace

TEST_CASE("each write, sync and rename may fail, and resume still gives the same bytes") {
  const Scratch scratch;
  write_table_experiment(scratch);
  const std::string run = "run table.yaml --quiet 'logging.checkpoint_every=15 steps' --out ";
  succeed(scratch, unsynced(run + "whole"));

  std::set<std::string> failed;
  for (int call = 1;; ++call) {
    std::filesystem::remove_all(scratch / "broken");
    const bool stays_full = call % 3 == 0;
    const Outcome outcome =
        scratch.shell(faulty(stays_full ? "full" : "once", call, run + "broken"));
    if (outcome.err.find("[fault at") == std::string::npos) {
      REQUIRE(outcome.status == 0);
      break;
    }
    INFO("call " << call << ": " << outcome.err);
    REQUIRE(outcome.status == 1);
    failed.insert(failed_call(outcome.err));
    REQUIRE(succeed(scratch, "find . -name '.netkiln-*'").out.empty());
    if (!std::filesystem::exists(scratch / "broken")) {
      continue;
    }
    if (!stays_full) {
      REQUIRE(Run(scratch / "broken").info().status == RunStatus::failed);
    }
    const std::string resumed = succeed(scratch, unsynced("resume broken")).err;
    if (failed.contains("write step-000000000024.safetensors")) {
      REQUIRE_THAT(resumed, has_text("resumed after step") || has_text("the run is complete"));
    }
    REQUIRE(same_results(scratch, "whole", "broken"));
  }

  std::set<std::string> expected{"write metrics.jsonl", "sync metrics.jsonl", "rename broken"};
  for (const std::string file :
       {"config.yaml", "encoding.json", "figures.json", "run.json", "model.safetensors",
        "schema.json", "split.json", "step-000000000015.safetensors",
        "step-000000000024.safetensors"}) {
    expected.insert({"write " + file, "sync " + file, "rename " + file});
  }
  CHECK(failed == expected);
}

TEST_CASE("a limit on the size of files is a failure with a message, not a signal") {
  const Scratch scratch;
  write_image_experiment(scratch);
  const Outcome outcome = scratch.shell("ulimit -f 16; netkiln run images.yaml --out run");
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, has_text("cannot write 'run/checkpoints/step-000000000002.safetensors'"));
  CHECK(Run(scratch / "run").info().status == RunStatus::failed);
}

TEST_CASE("a run that fails to start in an empty folder leaves it empty") {
  const Scratch scratch;
  write_table_experiment(scratch);
  std::filesystem::create_directory(scratch / "run");
  CHECK(scratch.shell(faulty("full", 6, "run table.yaml --out run")).status == 1);
  CHECK(std::filesystem::is_empty(scratch / "run"));
}

TEST_CASE("a failed pack leaves no archive") {
  const Scratch scratch;
  write_table_experiment(scratch);
  succeed(scratch, unsynced("run table.yaml --out run"));
  for (const int call : {1, 2, 3}) {
    const Outcome outcome = scratch.shell(faulty("full", call, "pack run --out run.tar.gz"));
    CHECK(outcome.status == 1);
    CHECK_THAT(outcome.err, has_text("'run.tar.gz': No space left"));
    CHECK(succeed(scratch, "ls -A").out == "run\ntable.csv\ntable.yaml\n");
  }
}

}  // namespace netkiln::test
