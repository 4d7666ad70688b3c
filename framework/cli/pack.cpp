#include <netkiln/host.hpp>

#include "archive/comparison.hpp"
#include "cli/run_arguments.hpp"
#include "sweep/sharing.hpp"

namespace netkiln {
namespace {

struct PackCommand : Command {
  RunArguments source;
  std::string out;
  bool with_data = false;

  void declare(Arguments& arguments) override {
    source.declare(arguments);
    arguments.option("--out", "FILE.tar.gz", out, "The archive to write.", true);
    arguments.flag("--with-data", with_data, "Put the data in too.");
  }

  int run() override {
    const StoredFolder stored = StoredFolder::open(source.run);
    if (stored.is_sweep()) {
      pack_sweep(stored, out, {with_data, source.data});
      note("packed: " + out);
      return 0;
    }
    const Run run(stored);
    pack_run(run, out, {with_data, source.data});
    note("packed: " + out);
    if (!is_portable(run)) {
      note(
          "another CPU will reproduce this run only closely; one trained with "
          "'training.arithmetic: portable' gives the same bytes on any");
    }
    return 0;
  }
};

}  // namespace

NETKILN_COMMAND(pack, PackCommand)

}  // namespace netkiln
