#include "loader/open_experiment.hpp"

#include "config/load.hpp"
#include "loader/loaded.hpp"
#include "loader/trust.hpp"
#include "support/messages.hpp"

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

std::size_t replaced_position(const std::vector<Value>& plugins,
                              const std::filesystem::path& file) {
  std::vector<std::string> names;
  for (const Value& plugin : plugins) {
    const std::filesystem::path own = plugin.text;
    if (own.stem() == file.stem()) {
      return names.size();
    }
    names.push_back(own.filename());
  }
  throw InputError(
      "the run has no plugin named like " + in_quotes(file.filename().string()),
      names.empty()
          ? "it has none, so leave --plugin out"
          : "but for its ending, name the file as the one that it replaces: " + some_of(names));
}

}  // namespace

std::shared_ptr<Registry> open_registry(const std::vector<std::string>& plugin_files,
                                        const LoadOptions& options) {
  auto registry = builtin_registry();
  for (const std::string& file : plugin_files) {
    load_plugin(*registry, file, !options.trust_plugins && lies_in_run(file));
  }
  return registry;
}

Experiment open_experiment(const Value& tree, const LoadOptions& options) {
  std::vector<Value> plugins = plugin_paths(tree);
  std::vector<bool> are_foreign(plugins.size());
  for (std::size_t i = 0; i < plugins.size(); ++i) {
    are_foreign[i] = came_with_run(plugins[i], tree);
  }
  for (const std::string& file : options.replacements) {
    const std::size_t position = replaced_position(plugins, file);
    plugins[position] = Value::of_text(std::filesystem::absolute(file));
    are_foreign[position] = lies_in_run(file);
  }
  const std::shared_ptr<Registry> registry = open_registry({});
  for (std::size_t i = 0; i < plugins.size(); ++i) {
    load_plugin(*registry, plugins[i].text, !options.trust_plugins && are_foreign[i],
                plugins[i].place);
  }
  Experiment experiment = check_experiment(
      options.replacements.empty() ? tree
                                   : Value(tree).set("plugins", Value::list(std::move(plugins))),
      registry);
  experiment.inference_precision = options.precision;
  return experiment;
}

}  // namespace netkiln
