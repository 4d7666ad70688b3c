#include "library/host_call.hpp"

#include <omp.h>

namespace netkiln {

HostCall::HostCall(Caller& caller) : scope_(&caller), openmp_threads_(omp_get_max_threads()) {
  std::fegetenv(&floating_point_);
  std::fesetenv(FE_DFL_ENV);
  omp_set_num_threads(1);
}

HostCall::~HostCall() {
  omp_set_num_threads(openmp_threads_);
  std::fesetenv(&floating_point_);
}

}  // namespace netkiln
