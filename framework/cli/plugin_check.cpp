#include "loader/plugin_check.hpp"

#include <iostream>

#include "cli/command.hpp"

namespace netkiln {
namespace {

struct PluginCheckCommand : Command {
  PluginCheck check;

  void declare(Arguments& arguments) override {
    arguments.positional("FILE", check.file, "The plugin's source or library.");
    arguments.positionals("OPTIONS", check.options, "Options to use, each TYPE.OPTION=VALUE.");
    arguments.options("--input", "SHAPE", check.inputs,
                      "An input's shape, such as '[8, 8, 3]'; once for each input (usual ones).");
    arguments.trust_plugins(check.loading.trust_plugins);
  }

  int run() override { return check_plugin(check, std::cout) ? 0 : 1; }
};

}  // namespace

NETKILN_COMMAND(plugin_check, PluginCheckCommand)

}  // namespace netkiln
