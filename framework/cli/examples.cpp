#include "loader/examples.hpp"

#include <iostream>

#include "cli/command.hpp"

namespace netkiln {
namespace {

struct ExamplesCommand : Command {
  std::vector<std::string> names;
  std::string folder;

  void declare(Arguments& arguments) override {
    arguments.positionals("NAMES", names, "Examples to copy, with the files that they need.");
    arguments.option("--out", "DIR", folder,
                     "Where to copy them (the working folder). Without NAMES, all are copied.");
  }

  int run() override {
    if (names.empty() && folder.empty()) {
      std::cout << list_examples();
      return 0;
    }
    for (const std::filesystem::path& file : copy_examples(names, folder)) {
      std::cout << file.string() << '\n';
    }
    return 0;
  }
};

}  // namespace

NETKILN_COMMAND(examples, ExamplesCommand)

}  // namespace netkiln
