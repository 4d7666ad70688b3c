#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "engine/pace.hpp"
#include "kernels/arithmetic.hpp"

namespace netkiln {

/// Tasks that may run in any order, on any thread.
struct Stage {
  int tasks = 0;
  /// No two tasks run at once with the same `worker`.
  std::function<void(int task, int worker)> run;
  /// Runs alone, after the last task.
  std::function<void()> finish = {};
};

/// Runs stages one after another on TBB's threads, each of them in the given arithmetic.
class StageRunner {
 public:
  StageRunner(std::vector<Stage> stages, int workers, Arithmetic arithmetic);

  /// Throws the first exception that a task threw.
  void run();
  /// The same on this thread, for when no stage has a second task with work.
  void run_alone();

 private:
  struct State;

  void run_shared();

  /// Shared with threads that linger.
  std::shared_ptr<State> state_;
  Pace pace_;
};

}  // namespace netkiln
