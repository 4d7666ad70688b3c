#include "engine/pace.hpp"

namespace netkiln {
namespace {

/// After a change, it takes a few steps to wake the threads and to move the data.
constexpr int untimed_steps = 4;
constexpr int timed_steps = 12;
/// The trials then cost about a hundredth of the time.
constexpr int settled_steps = 1500;
/// Longer steps always gain from sharing, and trying them alone would cost much.
constexpr auto longest_step_tried_alone = std::chrono::microseconds(600);

}  // namespace

void Pace::begin(Phase phase) {
  phase_ = phase;
  steps_ = 0;
  total_ = {};
}

void Pace::record(Duration step) {
  ++steps_;
  if (phase_ == Phase::settled) {
    if (steps_ == settled_steps) {
      begin(Phase::timing_current);
    }
    return;
  }
  total_ += steps_ > untimed_steps ? step : Duration{};
  if (steps_ < untimed_steps + timed_steps) {
    return;
  }
  if (phase_ == Phase::timing_other) {
    shares_ = total_ < rival_ ? shares_ : !shares_;
    begin(Phase::settled);
  } else if (shares_ && total_ > timed_steps * longest_step_tried_alone) {
    begin(Phase::settled);
  } else {
    rival_ = total_;
    shares_ = !shares_;
    begin(Phase::timing_other);
  }
}

}  // namespace netkiln
