#include "kernels/cpu.hpp"

#include <dnnl.h>
#include <dnnl_debug.h>
#include <hwy/targets.h>
#include <strings.h>
#include <sys/auxv.h>
#include <sys/prctl.h>

#include <cstdlib>
#include <netkiln/precision.hpp>
#include <netkiln/vectorize.hpp>

#include "kernels/unit.hpp"

namespace netkiln {
namespace {

#if defined(__x86_64__)
/// oneDNN takes AVX2 to bring FMA along, but a virtual machine may hide that. Highway tests for
/// every instruction that its AVX2 code may hold. oneDNN heeds a limit only before its first use,
/// so it is set as the library loads, and all that follows from oneDNN's choice then keeps to it.
[[gnu::constructor]] void limit_to_supported_instructions() {
  const char* asked = std::getenv("ONEDNN_MAX_CPU_ISA");
  if ((hwy::SupportedTargets() & HWY_AVX2) == 0 &&
      (asked == nullptr || strcasecmp(asked, "SSE41") != 0)) {
    dnnl_set_max_cpu_isa(dnnl_cpu_isa_avx);
  }
}
#endif

/// An x86 instruction set's bits include those of every set below it. On other CPUs, oneDNN gives
/// the same bits other meanings.
bool has_instructions([[maybe_unused]] unsigned set) {
#if defined(__x86_64__)
  return (dnnl_get_effective_cpu_isa() & set) == set;
#else
  return false;
#endif
}

}  // namespace

bool is_supported(Precision precision) {
  return precision != Precision::bf16 || has_instructions(dnnl_cpu_isa_avx512_core_bf16);
}

VectorUnit vector_unit() {
  static const VectorUnit unit = [] {
    if (has_instructions(dnnl_cpu_isa_avx512_core)) {
      return VectorUnit::avx512;
    }
    return has_instructions(dnnl_cpu_isa_avx2) ? VectorUnit::avx2 : VectorUnit::baseline;
  }();
  return unit;
}

const kernels::Unit& kernels::unit() {
  static const Unit& widest = []() -> const Unit& {
#if defined(__x86_64__)
    if (vector_unit() != VectorUnit::baseline) {
      return vector_unit() == VectorUnit::avx512 ? avx512::unit() : avx2::unit();
    }
#elif defined(__aarch64__)
    return neon::unit();
#endif
    return scalar::unit();
  }();
  return widest;
}

bool kernels::has_bf16_tiles() { return has_instructions(dnnl_cpu_isa_avx512_core_amx); }

bool kernels::has_vnni() {
  static const bool has = has_instructions(
      vector_unit() == VectorUnit::avx512 ? dnnl_cpu_isa_avx512_core_vnni : dnnl_cpu_isa_avx2_vnni);
  return has;
}

std::string kernels::instruction_set() {
#if defined(__aarch64__)
  // oneDNN has names for x86's sets alone. It picks its Arm kernels by the vectors' width.
  if ((getauxval(AT_HWCAP) & HWCAP_SVE) == 0) {
    return "neon";
  }
  return "sve_" + std::to_string(8 * (prctl(PR_SVE_GET_VL) & PR_SVE_VL_LEN_MASK));
#else
  const std::string name = dnnl_cpu_isa2str(dnnl_get_effective_cpu_isa());
  const std::string prefix = "cpu_isa_";
  return name.starts_with(prefix) ? name.substr(prefix.size()) : name;
#endif
}

}  // namespace netkiln
