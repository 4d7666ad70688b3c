#include "loader/trust.hpp"

#include <netkiln/host.hpp>

#include "support/files.hpp"

namespace netkiln {
namespace {

/// Any one of a run's results will do, so that a run with a file missing still counts.
bool looks_like_run(const std::filesystem::path& folder) {
  const auto has = [&folder](const char* name) {
    std::error_code unreadable;
    return std::filesystem::exists(folder / name, unreadable);
  };
  return has("config.yaml") &&
         (has("run.json") || has("metrics.jsonl") || has("model.safetensors"));
}

std::filesystem::path trust_mark(const PluginFiles& plugin) {
  return state_folder() / "trusted-plugins" / plugin.sha256;
}

}  // namespace

bool lies_in_run(const std::filesystem::path& path) {
  std::error_code unreadable;
  const std::filesystem::path whole = std::filesystem::current_path() / path;
  for (auto folder : {whole.lexically_normal(), weakly_canonical(whole, unreadable)}) {
    for (; folder.has_relative_path(); folder = folder.parent_path()) {
      if (looks_like_run(folder)) {
        return true;
      }
    }
  }
  return false;
}

bool is_trusted(const PluginFiles& plugin) {
  std::error_code unreadable;
  return std::filesystem::exists(trust_mark(plugin), unreadable);
}

void remember_trust(const PluginFiles& plugin) {
  if (is_trusted(plugin)) {
    return;
  }
  try {
    std::filesystem::create_directories(trust_mark(plugin).parent_path());
    write_file(trust_mark(plugin), plugin.path().string() + '\n');
  } catch (const std::runtime_error& error) {
    warn("runs with " + plugin.path().string() + " will need --trust-plugins: " + error.what());
  }
}

}  // namespace netkiln
