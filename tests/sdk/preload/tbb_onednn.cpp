#include <dnnl.h>

// Preloaded, it makes oneDNN describe itself as a build for TBB.
const dnnl_version_t* dnnl_version() {
  static const dnnl_version_t version{3, 0, 0, "", DNNL_RUNTIME_TBB, DNNL_RUNTIME_NONE};
  return &version;
}
