#include "support/console.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <thread>

#include "support/caller.hpp"
#include "support/text.hpp"

namespace netkiln {
namespace {

constexpr std::string_view erase_line = "\r\x1b[K";

/// What standard error shows. The bar is its last line, with the cursor at its end.
struct Screen {
  std::mutex mutex;
  std::string bar;
  std::atomic<bool> is_ours = false;
  std::atomic<bool> quiet = false;

  void show(const std::string& above, std::string new_bar) {
    const std::string text = std::string(bar.empty() ? "" : erase_line) + above + new_bar;
    std::fwrite(text.data(), 1, text.size(), stderr);
    bar = std::move(new_bar);
  }
};

Screen& screen() {
  static Screen only;
  return only;
}

void tell(Notice notice, std::string_view prefix, const std::string& message) {
  if (const Caller* caller = current_caller(); caller != nullptr && caller->listen) {
    caller->listen(notice, printable(message));
  } else if (screen().is_ours && (notice == Notice::warning || !screen().quiet)) {
    const std::lock_guard lock(screen().mutex);
    screen().show(std::string(prefix) + printable(message) + '\n', screen().bar);
  }
}

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U; }

/// A bar that wrapped could not be erased.
std::string fit_to_columns(std::string text, int columns) {
  const auto too_far = [&columns](char byte) { return starts_character(byte) && --columns < 0; };
  text.erase(std::find_if(text.begin(), text.end(), too_far), text.end());
  return text;
}

std::string filled_track(double share, int cells) {
  std::string track;
  for (int cell = 0; cell < cells; ++cell) {
    track += cell + 1 <= share * cells ? "█" : "░";
  }
  return track;
}

}  // namespace

void use_standard_error() { screen().is_ours = true; }
void set_quiet(bool quiet) { screen().quiet = quiet; }
bool is_quiet() { return screen().quiet; }

void print_above_bar(const std::string& line) { tell(Notice::warning, "", line); }
void note(const std::string& message) { tell(Notice::note, "", message); }
void warn(const std::string& message) { tell(Notice::warning, "warning: ", message); }

int terminal_columns(int descriptor) {
  constexpr int usual_columns = 80;
  const char* kind = std::getenv("TERM");
  if (isatty(descriptor) == 0 || (kind != nullptr && std::string_view(kind) == "dumb")) {
    return 0;
  }
  winsize size{};
  return ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : usual_columns;
}

std::string printable(std::string_view text) {
  std::string safe(text);
  std::ranges::replace_if(
      safe, [](unsigned char byte) { return (byte < ' ' && byte != '\n') || byte == 0x7F; }, ' ');
  return safe;
}

/// A thread of its own draws the bar, so that reporting progress is one atomic store.
struct ProgressBar::State {
  using Clock = std::chrono::steady_clock;

  std::string label;
  Index total;
  std::string unit;
  std::atomic<Index> done = 0;
  /// The screen's mutex guards these two.
  std::string status = {};
  bool closing = false;
  std::condition_variable wake = {};
  std::thread painter = {};

  std::string amount(double count) const {
    if (unit == "bytes") {
      return format_bytes(count);
    }
    return (count < 10 ? fmt::format("{:.2g}", count) : with_commas(static_cast<Index>(count))) +
           ' ' + unit;
  }

  std::string line(Index now, double rate, int columns) const {
    const auto count = static_cast<double>(now);
    std::string text = label + ' ';
    if (total > 0) {
      const double share = std::clamp(count / static_cast<double>(total), 0.0, 1.0);
      text += fmt::format("{} {:3}%", filled_track(share, std::clamp(columns - 70, 10, 30)),
                          static_cast<int>(100 * share));
    } else {
      text += amount(count);
    }
    if (rate > 0) {
      text += "  " + amount(rate) + "/s";
    }
    if (rate > 0 && total >= now) {
      text += "  " + format_seconds(static_cast<double>(total - now) / rate) + " left";
    }
    return fit_to_columns(printable(text + "  " + status), columns - 1);
  }

  void paint() {
    std::unique_lock lock(screen().mutex);
    const auto pause = [&] {
      return !wake.wait_for(lock, std::chrono::milliseconds(100), [this] { return closing; });
    };
    if (!pause()) {
      return;
    }
    // The rate counts from here, since resumed work does not start from nothing.
    const Index first = done;
    const Clock::time_point since = Clock::now();
    do {
      const Index now = done;
      const double seconds = std::chrono::duration<double>(Clock::now() - since).count();
      const double rate = seconds > 0.05 ? static_cast<double>(now - first) / seconds : 0;
      screen().show("", line(now, rate, terminal_columns(STDERR_FILENO)));
    } while (pause());
    screen().show("", "");
  }
};

ProgressBar::ProgressBar(std::string label, Index total, std::string unit)
    : state_(new State{std::move(label), total, std::move(unit)}) {
  if (screen().is_ours && !is_quiet() && terminal_columns(STDERR_FILENO) > 0) {
    state_->painter = std::thread(&State::paint, state_.get());
  }
}

ProgressBar::~ProgressBar() {
  if (state_->painter.joinable()) {
    {
      const std::lock_guard lock(screen().mutex);
      state_->closing = true;
    }
    state_->wake.notify_one();
    state_->painter.join();
  }
}

void ProgressBar::set(Index done) { state_->done.store(done, std::memory_order_relaxed); }
void ProgressBar::advance(Index count) { state_->done.fetch_add(count, std::memory_order_relaxed); }

void ProgressBar::set_status(std::string status) {
  const std::lock_guard lock(screen().mutex);
  state_->status = std::move(status);
}

}  // namespace netkiln
