#include "loader/cache.hpp"

#include <netkiln/host.hpp>
#include <sstream>

#include "loader/compiler.hpp"
#include "loader/library.hpp"
#include "loader/replace.hpp"
#include "support/cache_parts.hpp"
#include "support/console.hpp"
#include "support/files.hpp"
#include "support/hash.hpp"

namespace netkiln {
namespace {

std::filesystem::path cache_path(const std::string& key) {
  return CachePart::plugins().folder() / sha256(key).substr(0, 32);
}

/// On a machine without a compiler, the system's headers may be missing or another version's.
bool is_users_header(const std::string& file) {
  return !file.starts_with("/usr/include/") && !file.starts_with("/usr/lib/") &&
         std::filesystem::exists(file);
}

/// One plugin's folder in the cache, locked for as long as the object lives.
class CacheEntry {
 public:
  explicit CacheEntry(const std::string& key)
      : folder_(make_folder(key)), lock_(FileLock::wait_for(folder_ / "lock")) {}

  std::filesystem::path library() const { return folder_ / "plugin.so"; }

  /// The key cannot know of headers beyond the plugin's own, so their stamps are compared.
  bool is_current(bool with_compiler = true) const {
    if (!std::filesystem::exists(stamps())) {
      return false;
    }
    std::istringstream lines(read_file(stamps()));
    std::string line;
    if (!std::getline(lines, line) || !std::filesystem::exists(library()) ||
        line != sha256_of_path(library())) {
      return false;
    }
    while (std::getline(lines, line)) {
      const std::string file = line.substr(line.find('\t') + 1);
      if (line != file_stamp(file) && (with_compiler || is_users_header(file))) {
        return false;
      }
    }
    return true;
  }

  void build(const PluginFiles& plugin, const Compiler& compiler) const {
    constexpr std::size_t most_shown = 20'000;
    note("compiling " + plugin.path().filename().string());
    std::filesystem::remove(stamps());
    std::filesystem::remove_all(passed_checks_folder(library()));
    const std::filesystem::path copy = folder_ / "source";
    const TemporaryFolder temporary;
    const std::filesystem::path output = temporary.path() / "plugin.so";
    const Compiler::Result result = compiler.compile(plugin.copy_to(copy), output);
    // The messages should lead to the user's files, not to the copies.
    std::string messages = printable(
        with_replaced(result.messages, copy.string(), plugin.root.string()).substr(0, most_shown));
    messages.erase(messages.find_last_not_of('\n') + 1);
    if (!result.succeeded) {
      throw InputError("it does not compile:\n" + messages);
    }
    if (!messages.empty()) {
      warn("the compiler has warnings about " + plugin.path().string() + ":\n" + messages);
    }
    write_file(library(), read_file(output));
    std::string text = sha256_of_path(library()) + '\n';
    for (const std::string& input : result.inputs) {
      text += file_stamp(input) + '\n';
    }
    write_file(stamps(), text);
    make_room();
  }

  void store(const PluginFiles& plugin) const {
    write_file(library(), plugin.files.front().bytes);
    write_file(stamps(), sha256_of_path(library()) + '\n');
    make_room();
  }

 private:
  static void make_room() { CachePart::plugins().shrink_to(CachePart::plugins().limit_bytes); }

  static std::filesystem::path make_folder(const std::string& key) {
    try {
      return CachePart::plugins().use(cache_path(key).filename());
    } catch (const std::runtime_error& failure) {
      throw InputError(failure.what(), "set XDG_CACHE_HOME to a folder that you can write to");
    }
  }

  /// The library's hash, then the headers' stamps. Written last, so an interrupted build is none.
  std::filesystem::path stamps() const { return folder_ / "stamps"; }

  std::filesystem::path folder_;
  FileLock lock_;
};

/// Each compiler has its own entry. A file beside them names the compiler that was last wanted, so
/// that a machine with none, which shares the cache, runs the same code as the one that had it.
std::filesystem::path compiled_library(const PluginFiles& plugin) {
  const Compiler compiler;
  const std::string request = plugin.sha256 + plugin_abi() + compiler.settings();
  const std::filesystem::path last_file = cache_path(request).string() + ".compiler";
  std::error_code unreadable;
  const std::string last =
      std::filesystem::exists(last_file, unreadable) ? read_file(last_file) : "";
  if (!compiler.exists()) {
    if (last.empty() || !CacheEntry(request + last).is_current(false)) {
      throw compiler.missing_error();
    }
    note("there is no C++ compiler, so " + plugin.path().filename().string() +
         " is taken from the cache");
    return CacheEntry(request + last).library();
  }
  const std::string identity = compiler.identity();
  const CacheEntry entry(request + identity);
  if (!entry.is_current()) {
    entry.build(plugin, compiler);
  }
  if (identity != last) {
    write_file(last_file, identity);
  }
  return entry.library();
}

}  // namespace

std::filesystem::path cached_library(const PluginFiles& plugin) {
  if (!plugin.is_library()) {
    return compiled_library(plugin);
  }
  const CacheEntry entry(plugin.sha256);
  if (!entry.is_current()) {
    entry.store(plugin);
  }
  return entry.library();
}

std::filesystem::path passed_checks_folder(const std::filesystem::path& library) {
  return library.parent_path() / "passed";
}

}  // namespace netkiln
