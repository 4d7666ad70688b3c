#include "archive/run.hpp"
#include "faulty.hpp"
#include "support/catch.hpp"
#include "support/runs.hpp"

namespace netkiln::test {
namespace {

/// `short` has trained 20 steps, with checkpoints at 14 and 20. `long` has trained 31.
struct TwoLengths {
  Scratch scratch;
  std::string run = "run table.yaml 'logging.checkpoint_every=7 steps' ";
  std::string last = "short/checkpoints/step-000000000020.safetensors";

  TwoLengths() {
    write_table_experiment(scratch);
    succeed(scratch, unsynced(run + "training.steps=20 --out short"));
    succeed(scratch, unsynced(run + "training.steps=31 --out long"));
  }

  /// Returns what it said.
  std::string lengthen(const std::string& more = "") const {
    const Outcome outcome = succeed(scratch, unsynced("resume short training.steps=31 " + more));
    CHECK(same_results(scratch, "short", "long"));
    return outcome.err;
  }

  /// Returns the message, once it has checked that the run is untouched.
  std::string refusal(const std::string& arguments) const {
    const std::string listing = "find short -type f | sort | xargs sha256sum";
    const std::string before = succeed(scratch, listing).out;
    const Outcome outcome = scratch.netkiln("resume short " + arguments);
    CHECK(outcome.status == 2);
    CHECK(succeed(scratch, listing).out == before);
    return outcome.err;
  }
};

}  // namespace

TEST_CASE_METHOD(TwoLengths, "a lengthened run is one that was so long from the start") {
  CHECK_THAT(lengthen(), has_text("resumed after step 20"));
  CHECK(scratch.read("short/config.yaml") == scratch.read("long/config.yaml"));
  CHECK(Run(scratch / "short").info().provenance.sessions.at(1).first_step == 20);
  CHECK(succeed(scratch, "ls short/checkpoints | wc -l").out == "2\n");
  CHECK_THAT(succeed(scratch, "netkiln verify short && netkiln reproduce short").out,
             has_text("\nidentical\n"));

  succeed(scratch, unsynced("resume short training.epochs=7") + " && " +
                       unsynced(run + "training.epochs=7 --out epochs"));
  CHECK(same_results(scratch, "short", "epochs"));
}

TEST_CASE("lengthening keeps the state of early stopping, before and after it has stopped") {
  const Scratch scratch;
  write_image_experiment(scratch);
  const std::string run = "run images.yaml training.early_stopping.patience=4 --out ";
  succeed(scratch, unsynced(run + "long"));
  succeed(scratch, unsynced(run + "short training.steps=13"));
  for (const std::string epochs : {"200", "300"}) {
    succeed(scratch, unsynced("resume short training.epochs=" + epochs));
    CHECK(same_results(scratch, "short", "long"));
  }
}

TEST_CASE_METHOD(TwoLengths, "a damaged checkpoint is reported, and the one before it is used") {
  const std::string damage = GENERATE("bit", "cut", "foreign");
  if (damage == "bit") {
    flip_bit(scratch, last);
  } else if (damage == "cut") {
    std::filesystem::resize_file(scratch / last, 100);
  } else {
    succeed(scratch, unsynced(run + "training.steps=20 seed=1 --out other"));
    succeed(scratch, "cp other/checkpoints/*20.safetensors " + last);
  }
  const std::string said = lengthen();
  CHECK_THAT(said, has_text("warning: the checkpoint '" + last + "'"));
  CHECK_THAT(said, has_text("resumed after step 14"));
}

TEST_CASE_METHOD(TwoLengths, "without a checkpoint, a run starts again from its first step") {
  std::filesystem::remove_all(scratch / "short/checkpoints");
  CHECK_THAT(lengthen(), has_text("starts again from its first step"));
}

TEST_CASE_METHOD(TwoLengths, "lines past the checkpoint are dropped, even a torn one") {
  scratch.write("short/metrics.jsonl", scratch.read("long/metrics.jsonl") + R"({"step":3)");
  CHECK(Run(scratch / "short").records().size() == Run(scratch / "long").records().size());
  lengthen();
}

TEST_CASE_METHOD(TwoLengths, "resume leaves a complete run alone, and restores a lost model") {
  const std::string before = scratch.read("long/run.json");
  CHECK_THAT(succeed(scratch, "netkiln resume long").err, has_text("the run is complete"));
  CHECK(scratch.read("long/run.json") == before);

  succeed(scratch, "cp -r long copy && rm copy/model.safetensors");
  CHECK_THAT(succeed(scratch, "netkiln resume copy").err, has_text("model.safetensors is missing"));
  CHECK(same_results(scratch, "long", "copy"));
}

TEST_CASE_METHOD(TwoLengths, "resume refuses what it cannot do exactly, and changes nothing") {
  CHECK_THAT(refusal("optimizer.learning_rate=1"),
             has_text("cannot change 'optimizer.learning_rate'") &&
                 has_text("model.safetensors optimizer.learning_rate=1"));
  CHECK_THAT(refusal("training.steps=19"), has_text("has trained 20 steps"));
  CHECK_THAT(refusal("training.steps=many"), has_text("many"));

  SECTION("a schedule that depends on the length") {
    succeed(scratch, "rm -r short && " + unsynced(run + "schedule=cosine --out short"));
    CHECK_THAT(refusal("training.epochs=9"), has_text("model.weights="));
    succeed(scratch, "netkiln resume short 'logging.checkpoint_every=1 epoch'");
  }
  SECTION("an edited experiment") {
    edit_file(scratch, "short/config.yaml", "0.01", "0.02");
    CHECK_THAT(refusal("training.steps=31"), has_text("config.yaml' is changed"));
  }
  SECTION("a log that no checkpoint agrees with") {
    edit_file(scratch, "short/metrics.jsonl", "\"epoch\":1", "\"epoch\":9");
    CHECK_THAT(refusal("training.steps=31"), has_text("metrics.jsonl' was changed"));
  }
  SECTION("a link in the run") {
    succeed(scratch, "mv short/metrics.jsonl outside && ln -s ../outside short/metrics.jsonl");
    CHECK_THAT(refusal("training.steps=31"), has_text("is a link"));
  }
}

TEST_CASE_METHOD(TwoLengths,
                 "changed data stops resume and reproduce; moved data is found by hash") {
  succeed(scratch, "mkdir -p store/deep && cp table.csv store/deep/renamed.csv");
  edit_file(scratch, "table.csv", "1.37", "1.38");
  CHECK_THAT(refusal("training.steps=31"), has_text("table.csv' has changed"));
  const Outcome again = scratch.netkiln("reproduce short");
  CHECK(again.status == 2);
  CHECK_THAT(again.err, has_text("table.csv' has changed"));

  std::filesystem::remove(scratch / "table.csv");
  CHECK_THAT(refusal("training.steps=31"), has_text("table.csv' is missing"));
  lengthen("--data store");
}

TEST_CASE_METHOD(TwoLengths, "resuming on another CPU works, and is recorded") {
  edit_file(scratch, "short/run.json", R"("cpu": ")", R"("cpu": "Abacus )");
  CHECK_THAT(lengthen(), has_text("another CPU or build; cpu: Abacus"));
  const auto lines = describe_provenance(Run(scratch / "short").info().provenance);
  CHECK(lines.back().first == "resumed");
  CHECK_THAT(lines.back().second, has_text("at step 20") && has_text("cpu: Abacus"));
}

}  // namespace netkiln::test
