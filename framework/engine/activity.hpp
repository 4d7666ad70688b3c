#pragma once

#include <chrono>
#include <deque>
#include <exception>
#include <map>
#include <netkiln/shape.hpp>
#include <string>
#include <vector>

#include "kernels/record.hpp"

namespace netkiln {

/// One line of a profile: a part of the model in one phase of a step.
struct Activity {
  /// Such as "layer 'hidden'", for messages.
  std::string subject;
  std::string phase;
  double flops_per_row = 0;

  struct alignas(64) Tally {
    double seconds = 0;
    std::vector<std::string> kernels;
  };
  /// One for each worker while profiling, and otherwise none.
  std::vector<Tally> tallies = {};

  /// Runs `work`, and says in any exception where it happened.
  template <class Work>
  void run(int worker, const Work& work) {
    try {
      if (tallies.empty()) {
        work();
        return;
      }
      kernels::record(&tallies[worker].kernels);
      const auto start = std::chrono::steady_clock::now();
      work();
      tallies[worker].seconds +=
          std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
      kernels::record(nullptr);
    } catch (const std::exception& error) {
      fail(error.what());
    } catch (...) {
      fail("it threw something that is not a std::exception");
    }
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const;
};

class Profile {
 public:
  /// Finds or adds an activity, which never moves.
  Activity& activity(const std::string& subject, const std::string& phase,
                     double flops_per_row = 0);

  void start(int workers);
  /// Times for one step, summed over threads, and the rate of one core.
  std::string report(Index steps, Index rows) const;

 private:
  std::deque<Activity> activities_;
  std::map<std::pair<std::string, std::string>, Activity*> by_name_;
};

}  // namespace netkiln
