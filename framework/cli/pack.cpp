#include "archive/pack.hpp"

#include <netkiln/host.hpp>

#include "cli/run_arguments.hpp"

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
    pack_run(Run(source.run), out, {with_data, source.data});
    note("packed: " + out);
    return 0;
  }
};

}  // namespace

NETKILN_COMMAND(pack, PackCommand)

}  // namespace netkiln
