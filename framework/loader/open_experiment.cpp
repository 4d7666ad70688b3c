#include "loader/open_experiment.hpp"

#include "config/load.hpp"
#include "loader/loaded.hpp"
#include "loader/trust.hpp"

namespace netkiln {
namespace {

bool is_override(const Source& source) {
  return source.name == parse_override("seed=0").place.source->name &&
         !std::filesystem::exists(source.name);
}

bool written_in_run(const Value& value) {
  return value.place.source && lies_in_run(value.place.source->folder);
}

/// A run's config.yaml, or a file that it extends, could also name a plugin beside the run.
bool came_with_run(const Value& plugin, const Value& tree) {
  const bool typed_in = plugin.place.source && is_override(*plugin.place.source);
  return lies_in_run(plugin.text) ||
         (!typed_in && (written_in_run(plugin) || written_in_run(tree)));
}

}  // namespace

std::shared_ptr<Registry> open_registry(const std::vector<std::string>& plugin_files,
                                        const LoadOptions& options) {
  auto registry = std::make_shared<Registry>();
  add_builtins(*registry);
  for (const std::string& file : plugin_files) {
    load_plugin(*registry, file, !options.trust_plugins && lies_in_run(file));
  }
  return registry;
}

Experiment open_experiment(const Value& tree, const LoadOptions& options) {
  const std::shared_ptr<Registry> registry = open_registry({});
  for (const Value& plugin : plugin_paths(tree)) {
    load_plugin(*registry, plugin.text, !options.trust_plugins && came_with_run(plugin, tree),
                plugin.place);
  }
  return check_experiment(tree, registry);
}

}  // namespace netkiln
