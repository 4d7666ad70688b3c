#include "loader/loaded.hpp"

#include <fmt/format.h>

#include <list>
#include <map>
#include <mutex>
#include <netkiln/host.hpp>
#include <netkiln/layer.hpp>
#include <set>

#include "config/modules.hpp"
#include "config/yaml.hpp"
#include "loader/cache.hpp"
#include "loader/library.hpp"
#include "loader/trust.hpp"
#include "support/caller.hpp"

namespace netkiln {
namespace {

struct LoadedPlugin {
  PluginFiles files;
  std::filesystem::path library;
  std::function<void(Registry&)> add_components;
  /// Of a file of modules.
  Value tree = {};
};

LoadedPlugin load_afresh(const std::filesystem::path& file, bool needs_trust) {
  PluginFiles files = read_plugin(file);
  if (files.has_modules()) {
    const Value tree = parse_yaml({file.string(), files.files[0].bytes, files.root.string()});
    return {std::move(files),
            {},
            [tree](Registry& registry) { add_modules_of_file(registry, tree); },
            tree};
  }
  if (needs_trust && !is_trusted(files)) {
    throw InputError("it is native code that came with a run, and you have never run it",
                     "it can do anything that you can; if you trust it, add --trust-plugins");
  }
  const std::filesystem::path library = cached_library(files);
  const AddComponents add_components = open_library(library);
  remember_trust(files);
  return {std::move(files), library, add_components};
}

const LoadedPlugin& load_once(const std::filesystem::path& file, bool needs_trust = true,
                              bool follows_edits = false) {
  static std::mutex mutex;
  // Earlier versions stay, since models that were made with them may still be in use.
  static std::map<std::filesystem::path, std::list<LoadedPlugin>> plugins;
  const std::filesystem::path name = plugin_location(file);
  const std::scoped_lock lock(mutex);
  std::list<LoadedPlugin>& versions = plugins[name];
  if (versions.empty() ||
      (follows_edits && read_plugin(name).sha256 != versions.back().files.sha256)) {
    versions.push_back(load_afresh(name, needs_trust));
  }
  return versions.back();
}

/// Such names would compile, but an experiment could not use them.
void require_usable_names(const Registration& added) {
  if (added.name.empty()) {
    throw InputError("it adds a " + kind_name(added.kind) + " with no name",
                     "give one to registry.add");
  }
  std::set<std::string> taken{"type"};
  if (added.kind == Kind::layer) {
    for (const Option& option : Spec<LayerPlacement>::collect().options) {
      taken.insert(option.name);
    }
  }
  for (const Option& option : added.description.options) {
    if (!taken.insert(option.name).second) {
      throw InputError(fmt::format("the {} '{}' already has an option '{}'", kind_name(added.kind),
                                   added.name, option.name),
                       "give it another name in spec.option");
    }
  }
}

void add_from(Registry& registry, const LoadedPlugin& plugin) {
  std::set<std::pair<Kind, std::string>> before;
  for (const Registration& known : registry.all()) {
    before.emplace(known.kind, known.name);
  }
  registry.set_origin(plugin.files.path());
  try {
    plugin.add_components(registry);
  } catch (const InputError&) {
    throw;
  } catch (const std::exception& error) {
    throw InputError(std::string("its NETKILN_PLUGIN threw an exception: ") + error.what());
  }
  registry.set_origin({});
  if (registry.all().empty() || registry.all().back().origin != plugin.files.path()) {
    throw InputError("it adds no component", "call registry.add in its NETKILN_PLUGIN");
  }
  for (const Registration& added : registry.all()) {
    if (added.origin != plugin.files.path()) {
      continue;
    }
    require_usable_names(added);
    if (before.contains({added.kind, added.name})) {
      note(fmt::format("the {} '{}' of {} takes the built-in one's place", kind_name(added.kind),
                       added.name, added.origin));
    }
  }
}

}  // namespace

void load_plugin(Registry& registry, const std::filesystem::path& file, bool needs_trust,
                 const Place& named_at) {
  const std::string prefix = "plugin " + file.string() + ": ";
  try {
    // A command keeps to what it started with, but a host lives on while files are replaced.
    const LoadedPlugin& plugin = load_once(file, needs_trust, current_caller() != nullptr);
    // A command may be shown a whole experiment, but one that lists it would lose the rest.
    for (const Value& entry : plugin.tree.items) {
      if (named_at.source && entry.key != "modules") {
        throw InputError("a plugin in YAML holds 'modules', and nothing else",
                         "'extends' brings in the other parts of an experiment", entry.key_place);
      }
    }
    add_from(registry, plugin);
  } catch (const InputError& error) {
    std::vector<Diagnostic> diagnostics = error.diagnostics();
    for (Diagnostic& diagnostic : diagnostics) {
      diagnostic.message.insert(0, prefix);
      // A compiler's lines, and a module's, have places of their own.
      if (diagnostic.message.find('\n') == std::string::npos && !diagnostic.place.source) {
        diagnostic.place = named_at;
      }
    }
    throw InputError(std::move(diagnostics));
  }
}

const PluginFiles& loaded_plugin(const std::filesystem::path& file) {
  return load_once(file).files;
}

const std::filesystem::path& loaded_library(const std::filesystem::path& file) {
  return load_once(file).library;
}

}  // namespace netkiln
