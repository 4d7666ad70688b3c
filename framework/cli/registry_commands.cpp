#include <iostream>

#include "cli/command.hpp"
#include "config/reference.hpp"
#include "loader/open_experiment.hpp"

namespace netkiln {
namespace {

/// The commands that show the registry.
struct RegistryCommand : Command {
  std::vector<std::string> plugins;
  LoadOptions loading;

  virtual std::string show(const Registry& registry) const = 0;

  void declare(Arguments& arguments) override {
    arguments.options("--plugin", "FILE", plugins, "Include this plugin's components.");
    arguments.trust_plugins(loading.trust_plugins);
  }

  int run() final {
    std::cout << show(*open_registry(plugins, loading));
    return 0;
  }
};

struct ListCommand : RegistryCommand {
  std::string kind;

  void declare(Arguments& arguments) override {
    arguments.positional("KIND", kind, "Only this kind, such as layer or optimizer.", false);
    RegistryCommand::declare(arguments);
  }

  std::string show(const Registry& registry) const override {
    return list_components(registry, kind);
  }
};

struct DescribeCommand : RegistryCommand {
  std::string type;
  bool markdown = false;

  void declare(Arguments& arguments) override {
    arguments.positional("TYPE", type, "A component, or a section such as training.", false);
    arguments.flag("--markdown", markdown, "In place of TYPE: all of them, as one page.");
    RegistryCommand::declare(arguments);
  }

  std::string show(const Registry& registry) const override {
    if (markdown != type.empty()) {
      throw InputError("describe takes either a TYPE or --markdown",
                       "try 'netkiln describe dense' or 'netkiln describe experiment'");
    }
    return markdown ? reference_markdown(registry) : describe_topic(registry, type);
  }
};

struct SchemaCommand : RegistryCommand {
  std::string show(const Registry& registry) const override { return experiment_schema(registry); }
};

}  // namespace

NETKILN_COMMAND(list, ListCommand)
NETKILN_COMMAND(describe, DescribeCommand)
NETKILN_COMMAND(schema, SchemaCommand)

}  // namespace netkiln
