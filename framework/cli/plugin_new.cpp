#include <iostream>

#include "cli/command.hpp"
#include "loader/new_plugin.hpp"

namespace netkiln {
namespace {

struct PluginNewCommand : Command {
  std::string name;
  std::string kind = "layer";
  std::string folder;

  void declare(Arguments& arguments) override {
    arguments.positional("NAME", name, "The new type, which also names its files.");
    arguments.option("--kind", "KIND", kind,
                     "'module' for a layer in YAML, or for C++ a kind that 'list' shows (layer).");
    arguments.option("--out", "DIR", folder, "Where to write them (the working folder).");
  }

  int run() override {
    for (const std::filesystem::path& file : write_new_plugin(name, kind, folder)) {
      std::cout << file.string() << '\n';
    }
    return 0;
  }
};

}  // namespace

NETKILN_COMMAND(plugin_new, PluginNewCommand)

}  // namespace netkiln
