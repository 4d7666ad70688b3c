#include <csignal>

#include "faulty.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/runs.hpp"

namespace netkiln::test {
namespace {

/// A run and its archive, and a folder for temporary files that a test can look into.
struct Desk : Scratch {
  Desk() {
    write_table_experiment(*this);
    succeed(*this, unsynced("run table.yaml --out run") +
                       " && netkiln pack run --out run.tar.gz && mkdir tmp");
  }

  Outcome stopped(int signal, int call, const std::string& arguments) const {
    return shell("TMPDIR=$PWD/tmp " + faulty(signal, call, arguments) + "; exit $?");
  }
  std::string leftovers() const { return succeed(*this, "find . -name '*netkiln-*'").out; }
};

const std::vector<std::string> writing_commands{
    "pack run --out out.tar.gz",
    "export run.tar.gz --out out.onnx",
    "predict run --input table.csv --out out.csv",
    "report run --out out.html",
    "plot run --out out.svg",
    "init table.csv --target kind --out out.yaml",
    "sweep table.yaml --out out",
};

TEST_CASE("a command that is stopped while it writes leaves nothing hidden or temporary") {
  const Desk desk;
  for (const std::string& command : writing_commands) {
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
      INFO(command << " with signal " << signal);
      // The first call is in the middle of a file's bytes, and the second is mostly its sync.
      CHECK(desk.stopped(signal, 1 + signal % 2, command).status == 128 + signal);
      CHECK(desk.leftovers().empty());
    }
  }
}

TEST_CASE("what SIGKILL leaves is removed by the next command that writes there") {
  const Desk desk;
  for (const std::string command : {"pack run --out out.tar.gz", "export run.tar.gz --out out.onnx",
                                    "run table.yaml --out out"}) {
    INFO(command);
    CHECK(desk.stopped(SIGKILL, 2, command).status == 128 + SIGKILL);
    CHECK_FALSE(desk.leftovers().empty());
    succeed(desk, "TMPDIR=$PWD/tmp " + unsynced(command));
    CHECK(desk.leftovers().empty());
  }
}

TEST_CASE("the unfinished files of a living process, or of another machine, are left alone") {
  const Desk desk;
  const TemporaryPath living(desk.path(), ".netkiln-unfinished-");
  desk.write(living.path().filename(), "half");
  const auto foreign = desk.write(".netkiln-unfinished-0123456789abcdef-4999999-1", "half");
  succeed(desk, "netkiln pack run --out out.tar.gz");
  CHECK(exists(living.path()));
  CHECK(exists(foreign));
}

TEST_CASE("every command reports a limit on the size of files") {
  const Desk desk;
  std::vector<std::string> commands = writing_commands;
  commands.emplace_back("describe --markdown >out.md");
  for (const std::string& command : commands) {
    // The limit is not to hold for the file that takes the message.
    const Outcome outcome = desk.shell("(ulimit -f 0; TMPDIR=$PWD/tmp netkiln 2>&1 " + command +
                                       "; echo status $?) | cat");
    INFO(command);
    CHECK_THAT(outcome.out, has_text("cannot write") && has_text("status 1\n"));
    CHECK(desk.leftovers().empty());
  }
}

}  // namespace
}  // namespace netkiln::test
