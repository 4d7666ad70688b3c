#pragma once

#include <cfenv>

#include "support/caller.hpp"

namespace netkiln {

/// Surrounds each call from another program. While it lives, the thread is in the state that
/// netkiln's own are in, and afterwards it is as it was.
class HostCall {
 public:
  explicit HostCall(Caller& caller);
  HostCall(const HostCall&) = delete;
  HostCall& operator=(const HostCall&) = delete;
  ~HostCall();

 private:
  CallerScope scope_;
  std::fenv_t floating_point_{};
  int openmp_threads_;
};

}  // namespace netkiln
