// Loaded into netkiln with LD_PRELOAD. It counts every write, sync and rename of a file, and at
// number FAULT_AT it reports the call on standard error and does what FAULT says:
//   once   that call fails, as on a full disk
//   full   that call and all later ones fail
//   N      the process gets signal N, FAULT_DELAY microseconds later

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>

namespace {

long setting(const char* name) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::strtol(text, nullptr, 10) : 0;
}

void send_signal(int number, long microseconds) {
  if (microseconds == 0) {
    raise(number);
    return;
  }
  sigevent event{};
  event.sigev_notify = SIGEV_SIGNAL;
  event.sigev_signo = number;
  const itimerspec delay{{}, {0, 1000 * microseconds}};
  timer_t timer{};
  timer_create(CLOCK_MONOTONIC, &event, &timer);
  timer_settime(timer, 0, &delay, nullptr);
}

bool must_fail(const char* call) {
  static long calls = 0;
  const char* fault = std::getenv("FAULT");
  if (fault == nullptr || ++calls < setting("FAULT_AT")) {
    return false;
  }
  if (calls == setting("FAULT_AT")) {
    dprintf(STDERR_FILENO, "[fault at %s]\n", call);
    if (setting("FAULT") > 0) {
      send_signal(static_cast<int>(setting("FAULT")), setting("FAULT_DELAY"));
      return false;
    }
  }
  errno = ENOSPC;
  return calls == setting("FAULT_AT") || std::strcmp(fault, "full") == 0;
}

bool is_file(int descriptor) {
  struct stat status {};
  return descriptor > STDERR_FILENO && fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
}

}  // namespace

extern "C" {

ssize_t write(int descriptor, const void* bytes, size_t count) {
  if (!is_file(descriptor) || count < 2) {
    return syscall(SYS_write, descriptor, bytes, count);
  }
  // The fault comes halfway, so that it leaves a torn file.
  const size_t half = count / 2;
  const ssize_t first = syscall(SYS_write, descriptor, bytes, half);
  if (must_fail("write")) {
    return -1;
  }
  return first +
         syscall(SYS_write, descriptor, static_cast<const char*>(bytes) + half, count - half);
}

int fsync(int /*descriptor*/) {
  // No test cuts the power, so none needs to wait for the disk.
  return must_fail("sync") ? -1 : 0;
}

int rename(const char* from, const char* to) noexcept {
  return must_fail("rename") ? -1 : renameat(AT_FDCWD, from, AT_FDCWD, to);
}
}
