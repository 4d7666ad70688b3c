#include <atomic>
#include <csignal>
#include <ctime>

#include "archive/train_run.hpp"

namespace netkiln {
namespace {

std::atomic<int> first_signal = 0;
std::atomic<std::time_t> first_signal_time = 0;

/// Supervisors may deliver one request twice, so only a later Ctrl-C ends the program unsaved.
void note_signal(int number) {
  constexpr std::time_t patience_seconds = 2;
  if (first_signal == 0) {
    first_signal_time = std::time(nullptr);
    first_signal = number;
  } else if (number == SIGINT && std::time(nullptr) - first_signal_time >= patience_seconds) {
    std::signal(SIGINT, SIG_DFL);
    std::raise(SIGINT);
  }
}

void ignore_signal(int /*number*/) {}

}  // namespace

void catch_interrupts() {
  std::signal(SIGINT, note_signal);
  std::signal(SIGTERM, note_signal);
  // A reader that has gone, or a limit on file sizes, becomes a failed write. Unlike SIG_IGN, a
  // handler is not passed on to child processes.
  std::signal(SIGPIPE, ignore_signal);
  std::signal(SIGXFSZ, ignore_signal);
}

int caught_interrupt() { return first_signal.load(std::memory_order_relaxed); }

}  // namespace netkiln
