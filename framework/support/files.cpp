#include "support/files.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <netkiln/error.hpp>

#include "support/descriptor.hpp"

namespace netkiln {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view unfinished_prefix = ".netkiln-unfinished-";

/// Makes a rename last. Some file systems cannot sync a folder, and say so with EINVAL.
void sync_folder(const fs::path& path, const fs::path& shown) {
  const Descriptor folder(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (folder && fsync(folder.number()) != 0 && errno != EINVAL) {
    throw std::runtime_error(failure_text("write", shown));
  }
}

/// Whether an entry links to one of the `depth + 1` folders that the walk came through.
bool leads_back(const fs::directory_entry& entry, int depth) {
  if (!entry.is_symlink() || !entry.is_directory()) {
    return false;
  }
  for (fs::path above = entry.path(); depth >= 0; --depth) {
    above = above.parent_path();
    if (fs::equivalent(above, entry.path())) {
      return true;
    }
  }
  return false;
}

fs::path user_folder(const char* variable, const char* below_home) {
  const char* chosen = std::getenv(variable);
  if (chosen != nullptr && fs::path(chosen).is_absolute()) {
    return fs::path(chosen) / "netkiln";
  }
  const char* home = std::getenv("HOME");
  if (home == nullptr || *home == '\0') {
    const passwd* user = getpwuid(getuid());
    if (user == nullptr) {
      throw InputError("this user has no home folder", fmt::format("set HOME or {}", variable));
    }
    home = user->pw_dir;
  }
  return fs::path(home) / below_home / "netkiln";
}

/// Found as the library is loaded, since its name may be relative to a folder that the host leaves.
const fs::path own_library = [] {
  Dl_info loaded{};
  dladdr(&own_library, &loaded);
  std::error_code unreadable;
  return fs::canonical(loaded.dli_fname, unreadable);
}();

}  // namespace

std::string read_file(const fs::path& path) {
  std::string bytes;
  std::error_code unknown;
  const auto size = fs::file_size(path, unknown);
  bytes.reserve(unknown ? 0 : size);
  read_pieces(path, [&bytes](std::string_view piece) { bytes += piece; });
  return bytes;
}

void replace_file(const fs::path& path, const std::function<void(OutputFile&)>& fill) {
  std::error_code ignored;
  if (fs::exists(path, ignored) && !fs::is_regular_file(path, ignored)) {
    // A device or a pipe, such as /dev/stdout, takes the bytes and must not be replaced.
    OutputFile stream(path, 0);
    fill(stream);
    return;
  }
  const bool linked = fs::is_symlink(path, ignored) && fs::exists(path, ignored);
  const fs::path target = linked ? fs::canonical(path) : fs::absolute(path);
  const TemporaryPath beside(target.parent_path(), unfinished_prefix);
  OutputFile file(beside.path(), O_CREAT | O_EXCL, path);
  fill(file);
  file.sync();
  if (std::rename(beside.path().c_str(), target.c_str()) != 0) {
    throw std::runtime_error(failure_text("write", path));
  }
  sync_folder(target.parent_path(), path);
}

void write_file(const fs::path& path, std::string_view bytes) {
  replace_file(path, [bytes](OutputFile& file) { file.write(bytes); });
}

bool is_unfinished_write(const fs::path& path) {
  return path.filename().string().starts_with(unfinished_prefix);
}

std::vector<fs::path> visible_files(const fs::path& folder) {
  std::vector<fs::path> files;
  const std::size_t start = (folder / "").native().size();
  try {
    fs::recursive_directory_iterator entry(folder, fs::directory_options::follow_directory_symlink);
    for (; entry != fs::recursive_directory_iterator(); ++entry) {
      if (entry->path().filename().string().starts_with('.') || leads_back(*entry, entry.depth())) {
        entry.disable_recursion_pending();
      } else if (entry->is_regular_file()) {
        files.emplace_back(entry->path().native().substr(start));
      }
    }
  } catch (const fs::filesystem_error& error) {
    throw InputError(fmt::format("cannot read '{}': {}", folder.string(), error.code().message()));
  }
  std::sort(files.begin(), files.end());
  return files;
}

TemporaryFolder::TemporaryFolder() : TemporaryPath(fs::temp_directory_path(), "netkiln-") {
  if (mkdir(path().c_str(), S_IRWXU) != 0) {
    throw std::runtime_error(failure_text("make the folder", path()));
  }
}

const fs::path& library_path() { return own_library; }
fs::path program_path() { return own_library.parent_path().parent_path() / "bin/netkiln"; }
fs::path cache_folder() { return user_folder("XDG_CACHE_HOME", ".cache"); }
fs::path state_folder() { return user_folder("XDG_STATE_HOME", ".local/state"); }

}  // namespace netkiln
