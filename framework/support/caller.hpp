#pragma once

#include <clocale>
#include <functional>
#include <string>

namespace netkiln {

enum class Notice { note, warning };

/// Another program that has called the library. It stands in for the terminal, for `--threads` and
/// for the signals.
struct Caller {
  /// Any thread that works for the caller may call it. If it is empty, nothing is said.
  std::function<void(Notice, const std::string&)> listen = {};
  /// 0 for all that are available.
  int threads = 0;
  /// Once any thread has set this to other than 0, `caught_interrupt` gives SIGINT.
  const volatile int* stop = nullptr;
  /// Its data came from its memory, so the cache is to keep no copy.
  bool gives_data = false;
};

/// For whom this thread works. Null in netkiln's own program.
Caller* current_caller();

/// While it lives, this thread works for the caller, and in the C locale.
class CallerScope {
 public:
  explicit CallerScope(Caller* caller);
  CallerScope(const CallerScope&) = delete;
  CallerScope& operator=(const CallerScope&) = delete;
  ~CallerScope();

 private:
  Caller* caller_before_;
  locale_t locale_before_;
};

}  // namespace netkiln
