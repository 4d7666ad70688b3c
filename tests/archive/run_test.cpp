#include "archive/run.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "archive/layout.hpp"
#include "archive/provenance.hpp"
#include "archive/records.hpp"
#include "support/catch.hpp"
#include "support/runs.hpp"

namespace netkiln::test {
namespace {

struct TableRun {
  Scratch scratch;

  TableRun() { write_table_experiment(scratch); }

  nlohmann::json json(const std::string& run) const {
    return nlohmann::json::parse(scratch.read(run + "/run.json"));
  }
  std::string sha256sum(const std::string& name) const {
    return succeed(scratch, "sha256sum " + name).out.substr(0, 64);
  }
};

}  // namespace

TEST_CASE_METHOD(TableRun, "run.json has the result, the provenance and every file's hash") {
  const Outcome outcome =
      succeed(scratch, "TOKEN=hunter2 netkiln run table.yaml --out run --threads 3");
  CHECK_THAT(outcome.out, has_text("validation") && has_text("run: run\n"));
  CHECK_THAT(outcome.err, has_text("epoch 4  step 24") && !has_text("\r") && !has_text("\x1b"));

  const nlohmann::json run = json("run");
  CHECK(run.at("format") == 4);
  CHECK(run.at("name") == "table");
  CHECK(run.at("status") == "completed");
  CHECK(run.at("steps") == 24);
  CHECK(run.at("saved_step") == 24);
  CHECK(run.at("parameters") == (2 + 1) * 8 + (8 + 1) * 3);
  CHECK(run.at("metrics").at("train").at("rows") == 48);
  CHECK(run.at("timing").at("train_seconds") < run.at("timing").at("total_seconds"));
  CHECK(run.at("provenance").at("threads") == 3);
  CHECK(run.at("provenance").at("command").at(2) == "table.yaml");
  CHECK(run.at("provenance").at("data").at(0).at("sha256") == sha256sum("table.csv"));
  for (const char* key :
       {"version", "commit", "build_id", "compiler", "onednn", "tbb", "cpu", "instruction_set"}) {
    CHECK_FALSE(run.at("provenance").at("platform").at(key).get<std::string>().empty());
  }
  CHECK_THAT(run.dump(), !has_text("hunter2"));
  CHECK(run.at("files").size() == 8);
  for (const auto& file : run.at("files").items()) {
    CHECK(file.value() == sha256sum("run/" + file.key()));
  }

  const RunInfo info = Run(scratch / "run").info();
  const auto& counts = info.metrics.at(1).confusion;
  CHECK(info.classes == std::vector<std::string>{"a", "b", "c"});
  CHECK((counts[0][0] + counts[1][1] + counts[2][2]) / 12.0 ==
        Approx(info.metric("validation", "accuracy").value()));
  CHECK(Run(scratch / "run").records().back().values.at(0).second ==
        info.metric("validation", "loss"));
}

TEST_CASE("a record has no noise digits, and null for what is undefined") {
  const Record record{7,
                      2,
                      "train",
                      {{"loss", stored_figure(0.1F)},
                       {"auc", stored_figure(NAN)},
                       {"learning_rate", stored_figure(0.1 * 0.1)}}};
  const std::string line = record_line(record);
  CHECK(line == R"({"step":7,"epoch":2,"split":"train","loss":0.1,"auc":null,"learning_rate":0.01})"
                "\n");
  CHECK(record_line(parse_records(line, "log").at(0)) == line);
  CHECK(stored_figure(1e300) == 1e300);
  CHECK(std::isnan(stored_figure(INFINITY)));
  CHECK_THROWS_WITH(parse_records(line + "[]\n", "log"), has_text("line 2 of 'log'"));
}

TEST_CASE_METHOD(TableRun, "a run is never overwritten, and bad input makes no folder") {
  succeed(scratch, "mkdir run && netkiln run table.yaml --out run/ --quiet");
  const std::string before = scratch.read("run/run.json");
  for (const std::string out : {"run", ".", "table.csv", "table.csv/below"}) {
    CHECK(scratch.netkiln("run table.yaml --out " + out).status == 2);
  }
  CHECK(scratch.read("run/run.json") == before);
  for (const std::string mistake : {"seeed=1", "dataset.target=none", "model.weights=table.csv"}) {
    CHECK(scratch.netkiln("run table.yaml --out new/run " + mistake).status == 2);
    CHECK(scratch.netkiln("run table.yaml " + mistake).status == 2);
  }
  CHECK(succeed(scratch, "ls -A").out == "run\ntable.csv\ntable.yaml\n");
}

TEST_CASE_METHOD(TableRun, "runs started together get a folder each, and only one gets --out") {
  const std::string four = "for i in 1 2 3 4; do (netkiln run table.yaml --quiet ";
  succeed(scratch, four + ") & done; wait");
  CHECK(succeed(scratch, "ls results/table/*/model.safetensors | wc -l").out == "4\n");
  const std::string statuses =
      succeed(scratch, "(" + four + "--out one >/dev/null; echo $?) & done; wait) | sort").out;
  CHECK(statuses == "0\n2\n2\n2\n");
  succeed(scratch, "netkiln verify one");
}

TEST_CASE_METHOD(TableRun, "an experiment's name cannot lead out of results/") {
  for (const std::string name : {"../../up", "/root", "..", ".", "-rf", "a/b"}) {
    const std::filesystem::path folder = folder_name_for(name);
    CHECK(folder == folder.filename());
    CHECK(folder.string().find_first_of(".-") != 0);
  }
  CHECK(folder_name_for(std::string(1000, 'x')).size() == 100);
  CHECK(folder_name_for("größe-2.1") == "größe-2.1");
  const Outcome outcome = scratch.netkiln("run table.yaml name=../escaped");
  CHECK((outcome.status == 2 || outcome.out.find("run: results/_._escaped/") != std::string::npos));
  CHECK_FALSE(std::filesystem::exists(scratch / "escaped"));
}

TEST_CASE_METHOD(TableRun, "a run that diverges exits 3, with valid JSON and its last checkpoint") {
  const Outcome outcome = scratch.netkiln(
      "run table.yaml --out run loss=mse dataset.target=y 'metrics=[]' optimizer=sgd "
      "optimizer.learning_rate=30 training.epochs=50 'logging.every=1 step' "
      "'logging.checkpoint_every=2 steps'");
  CHECK(outcome.status == 3);
  CHECK_THAT(outcome.err, has_text("diverged at step"));
  CHECK(json("run").at("status") == "diverged");
  CHECK(json("run").at("saved_step").is_null());
  CHECK_FALSE(Run(scratch / "run").records().empty());
  CHECK_FALSE(std::filesystem::is_empty(scratch / "run/checkpoints"));
  succeed(scratch, "netkiln verify run && netkiln reproduce run");
  const Outcome resumed = scratch.netkiln("resume run");
  CHECK(resumed.status == 3);
  CHECK_THAT(resumed.err, has_text("resumed after step"));
}

TEST_CASE_METHOD(TableRun, "a terminal gets the loss curve, and --quiet only the result") {
  const std::string shown = succeed(scratch,
                                    "TERM=xterm python3 -c 'import pty, sys; "
                                    "pty.spawn(sys.argv[1:])' netkiln run table.yaml --out run")
                                .out;
  CHECK_THAT(shown,
             has_text("epoch") && has_text("│") && has_text("run: run") && !has_text("step 24"));
  const Outcome quiet = succeed(scratch, "netkiln run table.yaml --quiet --profile");
  CHECK(quiet.err.empty());
  CHECK_THAT(quiet.out, has_text("accuracy") && has_text("hidden") && !has_text("│"));
}

TEST_CASE_METHOD(TableRun, "a terminal gets a bar with the rate and time left; Ctrl-C erases it") {
  scratch.write("terminal.py", R"(import os, pty, sys
child, terminal = pty.fork()
if child == 0:
    os.execvp("netkiln", "netkiln run table.yaml training.epochs=100_000_000".split())
shown = b""
while b"left" not in shown:
    shown += os.read(terminal, 4096)
os.write(terminal, b"\x03")
while b"run: " not in shown:
    shown += os.read(terminal, 4096)
sys.stdout.buffer.write(shown)
sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
)");
  const Outcome outcome = scratch.shell("TERM=xterm timeout 60 python3 terminal.py");
  CHECK(outcome.status == 130);
  CHECK_THAT(outcome.out, has_text("steps/s") && has_text("\r\x1b[Kinterrupted and saved"));
}

TEST_CASE_METHOD(TableRun, "the experiment's git commit is recorded, with whether it was dirty") {
  const auto git_of = [this](const std::string& run, const std::string& file) {
    succeed(scratch, "netkiln run " + file + " --out " + run);
    return json(run).at("provenance").at("git");
  };
  CHECK(git_of("outside", "table.yaml").is_null());
  const std::string commit =
      succeed(
          scratch,
          "git init -q && git add table.* && git -c user.name=a -c user.email=a@example.org "
          "-c commit.gpgsign=false commit -qm a && git rev-parse HEAD && cp table.yaml new.yaml")
          .out;
  CHECK(git_of("clean", "table.yaml") ==
        nlohmann::json{{"commit", commit.substr(0, commit.size() - 1)}, {"dirty", false}});
  CHECK(git_of("untracked", "new.yaml").at("dirty") == true);
  succeed(scratch, "echo 'seed: 1' >>table.yaml");
  CHECK(git_of("edited", "table.yaml").at("dirty") == true);
}

TEST_CASE("a URL is recorded without its credentials") {
  CHECK(without_credentials("a=[https://me:p@ss@example.org/x?token=1 ftp://example.org/y]") ==
        "a=[https://example.org/x ftp://example.org/y]");
  CHECK(new_session(0, {"u=s3://key:secret@bucket"}).command.at(0) == "u=s3://bucket");
}

TEST_CASE_METHOD(TableRun, "a newer format and a damaged run.json are named") {
  succeed(scratch, "netkiln run table.yaml --out run");
  const std::string good = scratch.read("run/run.json");
  scratch.write("run/run.json", R"({"format": 5})");
  for (const std::string command : {"verify", "resume", "reproduce", "pack --out a.tar.gz"}) {
    const Outcome outcome = scratch.netkiln(command + " run");
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.err, has_text("format 5, which is newer"));
  }
  for (const std::string& bad : {std::string(), good.substr(0, 200), std::string(100'000, '['),
                                 std::string(R"({"format": 1})")}) {
    scratch.write("run/run.json", bad);
    CHECK_THROWS_WITH(Run(scratch / "run"), has_text("run.json' is damaged"));
  }
  scratch.write("run/run.json", good);
  edit_file(scratch, "run/run.json", "\"config.yaml\":", "\"../table.csv\":");
  CHECK_THROWS_WITH(Run(scratch / "run"), has_text("outside the run"));
  CHECK_THROWS_WITH(Run(scratch.path()), has_text("it has no run.json"));
  CHECK_THROWS_WITH(Run(scratch / "none"), has_text("no such file"));
}

}  // namespace netkiln::test
