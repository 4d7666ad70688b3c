#include <iostream>

#include "cli/run_arguments.hpp"
#include "sweep/sharing.hpp"

namespace netkiln {
namespace {

struct VerifyCommand : Command {
  RunArguments source;

  void declare(Arguments& arguments) override { source.declare(arguments); }

  int run() override {
    const StoredFolder stored = StoredFolder::open(source.run);
    const Verification result =
        (stored.is_sweep() ? verify_sweep : verify_run)(stored, source.data);
    std::cout << result.text();
    return result.faults.empty() ? 0 : 1;
  }
};

}  // namespace

NETKILN_COMMAND(verify, VerifyCommand)

}  // namespace netkiln
