#include "kernels/onednn/library.hpp"

#include <dnnl.h>
#include <dnnl_debug.h>

#include <netkiln/error.hpp>

namespace netkiln::onednn {

std::string version() {
  const dnnl_version_t* version = dnnl_version();
  return std::to_string(version->major) + '.' + std::to_string(version->minor) + '.' +
         std::to_string(version->patch);
}

void require_own_threads() {
  const unsigned runtime = dnnl_version()->cpu_runtime;
  if (runtime != DNNL_RUNTIME_OMP && runtime != DNNL_RUNTIME_SEQ) {
    throw InputError("the oneDNN " + version() + " that was loaded runs on " +
                         dnnl_runtime2str(runtime) +
                         ", whose threads netkiln cannot control, so results would not repeat",
                     "use a build for OpenMP, such as Debian's, and check LD_LIBRARY_PATH");
  }
}

}  // namespace netkiln::onednn
