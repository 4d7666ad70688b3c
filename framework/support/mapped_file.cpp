#include "support/mapped_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <list>
#include <mutex>
#include <netkiln/host.hpp>
#include <vector>

#include "support/messages.hpp"
#include "support/temporary_path.hpp"

namespace netkiln {
namespace {

struct Mappings {
  std::mutex mutex;
  std::list<MappedFile*> files;
  std::atomic<bool> is_guarded = false;
};

Mappings& mappings() {
  // Never destroyed: a host may let go of its data as it exits.
  static auto* const all = new Mappings;
  return *all;
}

InputError changed_in_use(const std::string& path, const std::string& how) {
  return file_error(path, 0, "the file " + how + " while it was in use",
                    "put the original back, unless it is in netkiln's cache; 'netkiln resume' then "
                    "goes on from the last checkpoint");
}

std::size_t checksum_of(std::string_view bytes) {
  constexpr std::size_t block = 4 << 20;
  const std::hash<std::string_view> hash;
  std::vector<std::size_t> sums(bytes.size() / block + 1);
  parallel_for(std::ssize(sums), [&](Index i) { sums[i] = hash(bytes.substr(i * block, block)); });
  return hash({reinterpret_cast<const char*>(sums.data()), sums.size() * sizeof(std::size_t)});
}

bool is_same_time(const timespec& one, const timespec& other) {
  return one.tv_sec == other.tv_sec && one.tv_nsec == other.tv_nsec;
}

}  // namespace

MappedFile::MappedFile(std::filesystem::path path, Watch watch)
    : path_(std::move(path)),
      watch_(watch),
      file_(open(path_.c_str(), O_RDONLY | O_CLOEXEC)),
      shrunk_message_(changed_in_use(path_, "shrank or could not be read").what() +
                      std::string("\n")) {
  // A page that another mapping has written to shows a further write only once it is clean.
  fdatasync(file_.number());
  void* start = file_ && fstat(file_.number(), &status_) == 0
                    ? mmap(nullptr, status_.st_size, PROT_READ, MAP_SHARED, file_.number(), 0)
                    : MAP_FAILED;
  if (start == MAP_FAILED) {
    throw InputError(failure_text("read", path_));
  }
  bytes_ = {static_cast<const char*>(start), static_cast<std::size_t>(status_.st_size)};
  std::error_code gone;
  place_ = std::filesystem::canonical(path_, gone);
  struct flock shared {};
  shared.l_type = F_RDLCK;
  fcntl(file_.number(), F_OFD_SETLK, &shared);
  {
    const std::lock_guard lock(mappings().mutex);
    mappings().files.push_back(this);
  }
  // Only now would a file that shrinks get its message.
  checksum_ = watch_ == Watch::bytes ? checksum_of(bytes_) : 0;
  is_summed_ = true;
}

MappedFile::~MappedFile() {
  const std::lock_guard lock(mappings().mutex);
  mappings().files.remove(this);
  munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

void MappedFile::forget(std::string_view part) const {
  const std::size_t before = (part.data() - bytes_.data()) % sysconf(_SC_PAGESIZE);
  madvise(const_cast<char*>(part.data() - before), part.size() + before, MADV_DONTNEED);
}

bool MappedFile::contains(const void* address) const {
  return !std::less<const void*>()(address, bytes_.data()) &&
         std::less<const void*>()(address, bytes_.data() + bytes_.size());
}

bool MappedFile::holds(const void* address) {
  const std::lock_guard lock(mappings().mutex);
  return std::ranges::any_of(mappings().files,
                             [address](const MappedFile* file) { return file->contains(address); });
}

bool MappedFile::seems_unchanged() {
  struct stat now {};
  if (fstat(file_.number(), &now) != 0 || now.st_size != status_.st_size ||
      !is_same_time(now.st_mtim, status_.st_mtim)) {
    return false;
  }
  if (watch_ == Watch::times || is_same_time(now.st_ctim, status_.st_ctim)) {
    return true;
  }
  // A writer can put the time of writing back, but not this one. It also moves when the file is
  // renamed, linked, replaced or given other rights, which changes none of its bytes.
  std::error_code gone;
  const std::filesystem::path place =
      std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(file_.number()), gone);
  const bool is_explained = place != place_ || now.st_nlink != status_.st_nlink ||
                            now.st_mode != status_.st_mode || now.st_uid != status_.st_uid ||
                            now.st_gid != status_.st_gid;
  if (!is_explained || checksum_of(bytes_) != checksum_) {
    return false;
  }
  status_ = now;
  place_ = place;
  return true;
}

void MappedFile::require_unchanged() {
  const std::lock_guard lock(mappings().mutex);
  for (MappedFile* file : mappings().files) {
    if (file->is_summed_ && !file->seems_unchanged()) {
      throw changed_in_use(file->path_, "was changed");
    }
  }
}

void MappedFile::require_same_bytes() {
  require_unchanged();
  const std::lock_guard lock(mappings().mutex);
  for (const MappedFile* file : mappings().files) {
    if (file->is_summed_ && file->watch_ == Watch::bytes &&
        checksum_of(file->bytes_) != file->checksum_) {
      throw changed_in_use(file->path_, "was changed");
    }
  }
}

void MappedFile::guard() {
  struct sigaction action {};
  action.sa_flags = SA_SIGINFO;
  sigfillset(&action.sa_mask);
  action.sa_sigaction = [](int number, siginfo_t* fault, void* /*context*/) {
    constexpr int bad_input_status = 2;
    static std::atomic_flag is_ending;
    while (is_ending.test_and_set()) {
      pause();
    }
    for (const MappedFile* file : mappings().files) {
      if (const std::string& text = file->shrunk_message_; file->contains(fault->si_addr)) {
        [[maybe_unused]] const auto written = write(STDERR_FILENO, text.data(), text.size());
        TemporaryPath::remove_all_before_exit();
        _exit(bad_input_status);
      }
    }
    std::signal(number, SIG_DFL);
    std::raise(number);
  };
  mappings().is_guarded = true;
  sigaction(SIGBUS, &action, nullptr);
}

bool MappedFile::is_guarded() { return mappings().is_guarded; }

}  // namespace netkiln
