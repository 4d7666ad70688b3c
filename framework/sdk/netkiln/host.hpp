#pragma once

#include <functional>
#include <memory>
#include <netkiln/shape.hpp>
#include <string>

namespace netkiln {

/// Runs `task(0)` to `task(count - 1)` on the run's threads. For loading data, not for layers.
void parallel_for(Index count, const std::function<void(Index)>& task);

/// A line on standard error. `--quiet` hides notes, but not warnings.
void note(const std::string& message);
void warn(const std::string& message);

/// A bar with the rate and the time left, drawn only when standard error is a terminal.
class ProgressBar {
 public:
  /// `unit` names what is counted, such as "steps". "bytes" are shown as kB, MB or GB.
  ProgressBar(std::string label, Index total, std::string unit);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  /// Cheap, and safe from any thread.
  void set(Index done);
  void advance(Index count = 1);
  /// Text after the bar.
  void set_status(std::string status);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace netkiln
