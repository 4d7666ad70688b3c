#include <csignal>
#include <random>
#include <regex>
#include <set>

#include "archive/run.hpp"
#include "faulty.hpp"
#include "support/catch.hpp"
#include "support/file_lock.hpp"
#include "support/runs.hpp"

namespace netkiln::test {

TEST_CASE("a run killed at 50 random moments ends with an unbroken run's bytes") {
  const Scratch scratch;
  write_image_experiment(scratch);
  succeed(scratch,
          unsynced("run images.yaml --out whole --threads 1 'logging.checkpoint_every=1 minute'"));
  const RunInfo whole = Run(scratch / "whole").info();
  REQUIRE(whole.stopped_early);
  REQUIRE(whole.saved_step.value() < whole.steps);

  constexpr std::array thread_counts{1, 2, 3, 8};
  const std::regex of_noise("warning.*beat the baseline");
  std::mt19937 random(6);
  std::set<Index> steps_reached;
  int kills = 0;
  for (int life = 0; kills < 50 || !std::filesystem::exists(scratch / "broken"); ++life) {
    // Two in three kills land inside a save, and a timer puts the others anywhere.
    const int call = 1 + static_cast<int>(random() % 24);
    const unsigned delay = random() % 3 == 0 ? 1 + random() % 2000 : 0;
    const bool exists = std::filesystem::exists(scratch / "broken");
    const std::string command =
        fmt::format("{} broken --threads {}", exists ? "resume" : "run images.yaml --out",
                    thread_counts.at(life % thread_counts.size()));
    const Outcome outcome = scratch.shell(faulty(SIGKILL, call, command, delay) + "; exit $?");
    INFO(outcome.err);
    // The images are noise, of which a run that gets to its end warns.
    REQUIRE_THAT(std::regex_replace(outcome.err, of_noise, ""), !has_text("warning"));
    if (outcome.status == 0) {
      REQUIRE(same_results(scratch, "whole", "broken"));
      std::filesystem::remove_all(scratch / "broken");
      continue;
    }
    REQUIRE(outcome.status == 128 + SIGKILL);
    ++kills;
    if (exists) {
      const Run killed(scratch / "broken");
      REQUIRE(killed.info().status != RunStatus::running);
      steps_reached.insert(killed.info().steps);
    }
  }
  succeed(scratch, unsynced("resume broken --threads 2"));
  CHECK(steps_reached.size() > 10);
  CHECK(same_results(scratch, "whole", "broken"));
  CHECK(Run(scratch / "broken").info().saved_step == whole.saved_step);
  succeed(scratch, "netkiln verify broken");
  CHECK(succeed(scratch, "find . -name '.?*' ! -name .lock").out.empty());
}

TEST_CASE("a run with heads, shared weights and groups survives kills, and reproduces") {
  const Scratch scratch;
  succeed(scratch, R"(cp "$SOURCE"/tests/parity/fixtures/data/two_images.npz d.npz)");
  scratch.write("e.yaml",
                R"(dataset: {type: npz, path: d.npz, inputs: [a, b], targets: [kind, size, mask]}
model:
  layers:
    - type: block
      name: left
      inputs: [a]
      layers: [{type: conv2d, filters: 8, kernel: 2, stride: 2}, batch_norm, dropout]
    - {type: block, name: right, shares: left, inputs: [b]}
    - {type: concat, inputs: [left, right]}
    - {type: group_norm, name: body, groups: 4, activation: relu}
    - {type: dense, name: kinds, units: auto}
    - {type: dense, name: sizes, units: auto, inputs: [body]}
    - {type: upsample2d, mode: bilinear, inputs: [body]}
    - {type: conv_transpose2d, name: masks, filters: auto, kernel: 3, padding: same}
heads:
  kind: {output: kinds, loss: softmax_cross_entropy, metrics: [auc]}
  size: {output: sizes, loss: huber, weight: 0.5, metrics: [rmse]}
  mask: {output: masks, loss: softmax_cross_entropy, metrics: [f1]}
optimizer: {type: adamw, learning_rate: 0.01, groups: [{match: left.*, learning_rate: 0.003}]}
schedule: {type: plateau, metric: size.rmse, patience: 0, factor: 0.8}
training:
  epochs: 8
  batch_size: 4
  clip_norm: 1
  augment: [random_flip, gaussian_noise]
  early_stopping: {metric: kind.auc}
logging: {every: 5 steps, checkpoint_every: 2 steps}
)");
  succeed(scratch, unsynced("run e.yaml --out whole --threads 1"));
  int kills = 0;
  for (std::string command = "run e.yaml --out broken";
       scratch.shell(faulty(SIGKILL, 25 + kills, command + "; exit $?")).status == 128 + SIGKILL;
       command = fmt::format("resume broken --threads {}", 1 + kills % 3)) {
    ++kills;
  }
  CHECK(kills >= 3);
  CHECK(same_results(scratch, "whole", "broken"));
  CHECK_THAT(succeed(scratch,
                     "netkiln pack broken --out r.tar.gz --with-data && rm d.npz && netkiln "
                     "reproduce r.tar.gz")
                 .out,
             has_text("\nidentical\n"));
}

TEST_CASE("a signal to stop saves in the middle of an epoch, and resume goes on exactly") {
  const Scratch scratch;
  write_image_experiment(scratch);
  const std::string run = "run images.yaml training.epochs=4 'logging.loggers=[csv]' --out ";
  succeed(scratch, unsynced(run + "whole"));
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    const std::string folder = "signal" + std::to_string(signal);
    const Outcome outcome = scratch.shell(faulty(signal, 20, run + folder));
    CHECK(outcome.status == 128 + signal);
    CHECK_THAT(outcome.err, has_text("netkiln resume " + folder));
    CHECK_THAT(scratch.read(folder + "/run.json"), has_text(R"("status": "interrupted")"));
    const RunInfo info = Run(scratch / folder).info();
    CHECK(info.steps % info.steps_per_epoch != 0);
    CHECK(info.saved_step == info.steps);
    succeed(scratch, "netkiln verify " + folder);

    CHECK_THAT(succeed(scratch, "netkiln resume --threads 3 " + folder).err,
               has_text("resumed after step " + std::to_string(info.steps)));
    CHECK(same_results(scratch, "whole", folder));
    CHECK(scratch.read("whole/metrics.csv") == scratch.read(folder + "/metrics.csv"));
  }
}

TEST_CASE("a run in training is locked and readable, and once killed is not shown as running") {
  const Scratch scratch;
  write_table_experiment(scratch);
  succeed(scratch,
          "netkiln run table.yaml training.epochs=100_000_000 --quiet --out live &\n"
          "echo $! >pid");
  const Outcome logged =
      scratch.shell("timeout 60 sh -c 'until [ -s live/metrics.jsonl ]; do sleep 0.02; done'");
  // Only CHECK from here on, so that the kill is always reached.
  CHECK(logged.status == 0);
  CHECK(Run(scratch / "live").info().status == RunStatus::running);
  CHECK_FALSE(Run(scratch / "live").records().empty());
  const Outcome second = scratch.netkiln("resume live");
  CHECK(second.status == 2);
  CHECK_THAT(second.err, has_text("in use by another process"));
  CHECK(scratch.netkiln("pack live --out live.tar.gz").status == 2);

  succeed(scratch, "kill -9 $(cat pid)");
  FileLock::wait_for(scratch / "live/.lock");
  CHECK_THAT(scratch.read("live/run.json"), has_text(R"("status": "running")"));
  CHECK(Run(scratch / "live").info().status == RunStatus::interrupted);
}

TEST_CASE("a kill while an existing folder is being filled leaves it fit for run or resume") {
  const Scratch scratch;
  write_table_experiment(scratch);
  succeed(scratch, unsynced("run table.yaml --out whole"));
  const std::string run = "run table.yaml --out made";
  int restarts = 0;
  for (int call = 1; call <= 21; ++call) {
    INFO(call);
    succeed(scratch, "rm -rf made && mkdir made");
    REQUIRE(scratch.shell(faulty(SIGKILL, call, run + "; exit $?")).status == 137);
    const bool began = is_run_folder(scratch / "made");
    if (!began) {
      CHECK_THAT(scratch.netkiln("resume made").err, has_text("'netkiln run' command again"));
      ++restarts;
    }
    succeed(scratch, unsynced(began ? "resume made" : run) + " && netkiln verify made");
    CHECK(same_results(scratch, "whole", "made"));
    CHECK(succeed(scratch, "find made -name '.*' ! -name .lock").out.empty());
  }
  CHECK(restarts > 3);
  CHECK(restarts < 21);

  // Neither a file of the user's with a run's name, nor one added after the kill, is removed.
  succeed(scratch, "rm -r made && mkdir made own");
  REQUIRE(scratch.shell(faulty(SIGKILL, 5, run + "; exit $?")).status == 137);
  scratch.write("made/notes.txt", "mine");
  scratch.write("own/config.yaml", "mine");
  CHECK(scratch.netkiln(run).status == 2);
  CHECK(scratch.netkiln("run table.yaml --out own").status == 2);
  CHECK(scratch.read("made/notes.txt") == "mine");
  CHECK(scratch.read("own/config.yaml") == "mine");
}

TEST_CASE("a kill while a run is being lengthened loses nothing") {
  const Scratch scratch;
  write_table_experiment(scratch);
  succeed(scratch, unsynced("run table.yaml --out long training.epochs=5"));
  succeed(scratch, unsynced("run table.yaml --out short"));
  for (int call = 1; call <= 13; call += 2) {
    succeed(scratch, "rm -rf copy && cp -r short copy");
    REQUIRE(scratch.shell(faulty(SIGKILL, call, "resume copy training.epochs=5; exit $?")).status ==
            137);
    succeed(scratch, "netkiln verify copy && " + unsynced("resume copy training.epochs=5"));
    CHECK(same_results(scratch, "long", "copy"));
  }
}

}  // namespace netkiln::test
