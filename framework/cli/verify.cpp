#include "archive/verify.hpp"

#include <iostream>

#include "cli/run_arguments.hpp"

namespace netkiln {
namespace {

struct VerifyCommand : Command {
  RunArguments source;

  void declare(Arguments& arguments) override { source.declare(arguments); }

  int run() override {
    const Verification result = verify_run(source.run, source.data);
    std::cout << result.text();
    return result.faults.empty() ? 0 : 1;
  }
};

}  // namespace

NETKILN_COMMAND(verify, VerifyCommand)

}  // namespace netkiln
