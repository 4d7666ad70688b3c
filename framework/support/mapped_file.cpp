#include "support/mapped_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <list>
#include <mutex>

#include "support/messages.hpp"
#include "support/temporary_path.hpp"

namespace netkiln {
namespace {

struct Mappings {
  std::mutex mutex;
  std::list<const MappedFile*> files;
  std::atomic<bool> is_guarded = false;
};

Mappings& mappings() {
  // Never destroyed: a host may let go of its data as it exits.
  static auto* const all = new Mappings;
  return *all;
}

InputError changed_in_use(const std::string& path, const std::string& how) {
  return file_error(
      path, 0, "the file " + how + " while it was in use",
      "put the original back; 'netkiln resume' then goes on from the last checkpoint");
}

}  // namespace

MappedFile::MappedFile(std::filesystem::path path)
    : path_(std::move(path)),
      file_(open(path_.c_str(), O_RDONLY | O_CLOEXEC)),
      shrunk_message_(changed_in_use(path_, "shrank or could not be read").what() +
                      std::string("\n")) {
  void* start = file_ && fstat(file_.number(), &status_) == 0
                    ? mmap(nullptr, status_.st_size, PROT_READ, MAP_SHARED, file_.number(), 0)
                    : MAP_FAILED;
  if (start == MAP_FAILED) {
    throw InputError(failure_text("read", path_));
  }
  bytes_ = {static_cast<const char*>(start), static_cast<std::size_t>(status_.st_size)};
  struct flock shared {};
  shared.l_type = F_RDLCK;
  fcntl(file_.number(), F_OFD_SETLK, &shared);
  const std::lock_guard lock(mappings().mutex);
  mappings().files.push_back(this);
}

MappedFile::~MappedFile() {
  const std::lock_guard lock(mappings().mutex);
  mappings().files.remove(this);
  munmap(const_cast<char*>(bytes_.data()), bytes_.size());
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

void MappedFile::require_unchanged() {
  const std::lock_guard lock(mappings().mutex);
  for (const MappedFile* file : mappings().files) {
    const struct stat& before = file->status_;
    struct stat now {};
    if (fstat(file->file_.number(), &now) != 0 || now.st_size != before.st_size ||
        now.st_mtim.tv_sec != before.st_mtim.tv_sec ||
        now.st_mtim.tv_nsec != before.st_mtim.tv_nsec) {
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
