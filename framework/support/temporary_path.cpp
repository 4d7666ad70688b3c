#include "support/temporary_path.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <random>
#include <set>

#include "support/descriptor.hpp"

namespace netkiln {
namespace {

namespace fs = std::filesystem;

/// Never destroyed, since a signal may come while the program ends.
struct TemporaryPaths {
  std::atomic_flag in_use;
  std::list<fs::path> live;
  std::set<fs::path> tidied_folders;
}& temporary_paths = *new TemporaryPaths;

/// Keeps out other threads, and also this thread's signal handlers, which would wait for ever.
class TemporaryPathsLock {
 public:
  TemporaryPathsLock() {
    sigset_t all{};
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before_);
    while (temporary_paths.in_use.test_and_set()) {
    }
  }
  ~TemporaryPathsLock() {
    temporary_paths.in_use.clear();
    pthread_sigmask(SIG_SETMASK, &before_, nullptr);
  }

 private:
  sigset_t before_{};
};

/// As std::filesystem::remove_all, which a signal's handler may not call because it allocates.
void remove_tree(int parent, const char* name) {
  if (unlinkat(parent, name, 0) == 0 || errno == ENOENT) {
    return;
  }
  const Descriptor folder(openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  alignas(dirent64) std::array<char, 1024> entries;
  for (ssize_t size = 0;
       (size = syscall(SYS_getdents64, folder.number(), entries.data(), entries.size())) > 0;) {
    for (ssize_t at = 0; at < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(&entries[at]);
      if (const std::string_view below = entry->d_name; below != "." && below != "..") {
        remove_tree(folder.number(), entry->d_name);
      }
      at += entry->d_reclen;
    }
  }
  unlinkat(parent, name, AT_REMOVEDIR);
}

/// Stands before a process id in a name. Processes with the same mark can see each other, which
/// those of other machines or containers that share the folder cannot.
const std::string& machine_mark() {
  static const std::string mark = [] {
    utsname host{};
    uname(&host);
    std::error_code unknown;
    const std::string ids = fs::read_symlink("/proc/self/ns/pid", unknown);
    return fmt::format("{:016x}-", std::hash<std::string>()(host.nodename + ids));
  }();
  return mark;
}

std::string own_mark() { return fmt::format("{}{}-", machine_mark(), getpid()); }

bool is_abandoned(const fs::path& path) {
  const std::string name = path.filename();
  const std::size_t mark = name.find(machine_mark());
  if (mark == std::string::npos ||
      !(name.starts_with("netkiln-") || name.starts_with(".netkiln-"))) {
    return false;
  }
  const long owner = std::strtol(&name[mark + machine_mark().size()], nullptr, 10);
  struct stat status {};
  return lstat(path.c_str(), &status) == 0 && status.st_uid == geteuid() && owner > 0 &&
         kill(static_cast<pid_t>(owner), 0) != 0 && errno == ESRCH;
}

void remove_abandoned(const fs::path& folder) {
  std::error_code unreadable;
  for (fs::directory_iterator entry(folder, unreadable); entry != fs::directory_iterator();
       entry.increment(unreadable)) {
    if (is_abandoned(entry->path())) {
      remove_tree(AT_FDCWD, entry->path().c_str());
    }
  }
}

}  // namespace

TemporaryPath::TemporaryPath(const fs::path& folder, std::string_view prefix) {
  const fs::path whole = fs::absolute(folder);
  std::random_device random;
  fs::path path = whole / fmt::format("{}{}{:08x}{:08x}", prefix, own_mark(), random(), random());
  bool first_here = false;
  {
    const TemporaryPathsLock lock;
    // Once is enough, and a sweep writes thousands of files into one folder.
    first_here = temporary_paths.tidied_folders.insert(whole).second;
    entry_ = temporary_paths.live.insert(temporary_paths.live.end(), std::move(path));
  }
  if (first_here) {
    remove_abandoned(whole);
  }
}

TemporaryPath::~TemporaryPath() {
  // The child of a fork leaves it to its parent.
  if (path().filename().string().find(own_mark()) != std::string::npos) {
    remove_tree(AT_FDCWD, path().c_str());
  }
  const TemporaryPathsLock lock;
  temporary_paths.live.erase(entry_);
}

void TemporaryPath::remove_all_before_exit() {
  while (temporary_paths.in_use.test_and_set()) {
  }
  for (const fs::path& path : temporary_paths.live) {
    remove_tree(AT_FDCWD, path.c_str());
  }
}

}  // namespace netkiln
