#pragma once

#include <chrono>

namespace netkiln {

/// Decides whether the next step is shared among threads. A short step can be faster alone: when
/// the cores have no cache in common, or other programs are using them. That changes while a run
/// lasts, so both ways are timed now and then. The results are the same either way.
class Pace {
 public:
  using Duration = std::chrono::nanoseconds;

  bool shares() const { return shares_; }
  /// How long the step took that followed `shares`.
  void record(Duration step);

 private:
  enum class Phase { timing_current, timing_other, settled };

  void begin(Phase phase);

  bool shares_ = true;
  Phase phase_ = Phase::timing_current;
  int steps_ = 0;
  Duration total_{};
  Duration rival_{};
};

}  // namespace netkiln
