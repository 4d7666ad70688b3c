#include "loader/loaded.hpp"

#include <map>
#include <mutex>

#include "loader/cache.hpp"
#include "loader/library.hpp"
#include "loader/trust.hpp"

namespace netkiln {
namespace {

struct LoadedPlugin {
  PluginFiles files;
  std::filesystem::path library;
  AddComponents add_components;
};

LoadedPlugin load_afresh(const std::filesystem::path& file, bool needs_trust) {
  PluginFiles files = read_plugin(file);
  if (needs_trust && !is_trusted(files)) {
    throw InputError("it is native code that came with a run, and you have never run it",
                     "it can do anything that you can; if you trust it, add --trust-plugins");
  }
  const std::filesystem::path library = cached_library(files);
  const AddComponents add_components = open_library(library);
  remember_trust(files);
  return {std::move(files), library, add_components};
}

const LoadedPlugin& load_once(const std::filesystem::path& file, bool needs_trust = true) {
  static std::mutex mutex;
  static std::map<std::filesystem::path, LoadedPlugin> plugins;
  const std::filesystem::path name = std::filesystem::absolute(file).lexically_normal();
  const std::scoped_lock lock(mutex);
  if (!plugins.contains(name)) {
    plugins.emplace(name, load_afresh(name, needs_trust));
  }
  return plugins.at(name);
}

void add_from(Registry& registry, const LoadedPlugin& plugin) {
  const std::size_t before = registry.all().size();
  registry.set_origin(plugin.files.path());
  try {
    plugin.add_components(registry);
  } catch (const InputError&) {
    throw;
  } catch (const std::exception& error) {
    throw InputError(std::string("its NETKILN_PLUGIN threw an exception: ") + error.what());
  }
  registry.set_origin({});
  if (registry.all().size() == before) {
    throw InputError("it adds no component", "call registry.add in its NETKILN_PLUGIN");
  }
}

}  // namespace

void load_plugin(Registry& registry, const std::filesystem::path& file, bool needs_trust) {
  const std::string prefix = "plugin " + file.string() + ": ";
  try {
    add_from(registry, load_once(file, needs_trust));
  } catch (const InputError& error) {
    std::vector<Diagnostic> diagnostics = error.diagnostics();
    for (Diagnostic& diagnostic : diagnostics) {
      diagnostic.message.insert(0, prefix);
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
