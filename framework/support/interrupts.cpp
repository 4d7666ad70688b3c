#include "support/interrupts.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <ctime>
#include <stdexcept>

#include "support/caller.hpp"
#include "support/temporary_path.hpp"

namespace netkiln {
namespace {

std::atomic<bool> owns_signals = false;
std::atomic<int> first_signal = 0;
std::atomic<std::time_t> first_signal_time = 0;

void end_by_signal(int number) {
  TemporaryPath::remove_all_before_exit();
  std::signal(number, SIG_DFL);
  sigset_t only{};
  sigemptyset(&only);
  sigaddset(&only, number);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  std::raise(number);
  // A container's first process outlives its own signals.
  _exit(128 + number);
}

/// Supervisors may deliver one request twice, so only a later Ctrl-C ends the program unsaved.
void note_signal(int number) {
  constexpr std::time_t patience_seconds = 2;
  if (first_signal == 0) {
    first_signal_time = std::time(nullptr);
    first_signal = number;
  } else if (number == SIGINT && std::time(nullptr) - first_signal_time >= patience_seconds) {
    end_by_signal(number);
  }
}

/// The write fails instead. Unlike SIG_IGN, a handler is not passed on to child processes.
void ignore_signal(int /*number*/) {}

void handle_signal(int number, void (*handler)(int)) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  sigfillset(&action.sa_mask);
  sigaction(number, &action, nullptr);
}

void handle_unless_ignored(int number, void (*handler)(int)) {
  struct sigaction present {};
  if (sigaction(number, nullptr, &present) == 0 && present.sa_handler != SIG_IGN) {
    handle_signal(number, handler);
  }
}

}  // namespace

void end_cleanly_on_signals() {
  owns_signals = true;
  for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGXCPU}) {
    handle_unless_ignored(number, end_by_signal);
  }
  handle_signal(SIGXFSZ, ignore_signal);
}

void catch_interrupts() {
  if (!owns_signals) {
    return;
  }
  handle_signal(SIGINT, note_signal);
  handle_signal(SIGTERM, note_signal);
  handle_unless_ignored(SIGHUP, note_signal);
  // Training goes on when the reader of its progress has gone.
  handle_signal(SIGPIPE, ignore_signal);
}

int caught_interrupt() {
  const Caller* caller = current_caller();
  if (caller == nullptr) {
    return first_signal.load(std::memory_order_relaxed);
  }
  const bool is_asked =
      caller->stop != nullptr && __atomic_load_n(caller->stop, __ATOMIC_RELAXED) != 0;
  return is_asked ? SIGINT : 0;
}

void stop_if_caller_asks() {
  if (current_caller() != nullptr && caught_interrupt() != 0) {
    throw std::runtime_error("the call was stopped");
  }
}

bool is_interrupt(int signal) { return signal == SIGINT || signal == SIGTERM || signal == SIGHUP; }

}  // namespace netkiln
