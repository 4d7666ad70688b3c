#include "kernels/cpu.hpp"

#include <dnnl.h>
#include <dnnl_debug.h>

#include <netkiln/precision.hpp>
#include <netkiln/vectorize.hpp>

namespace netkiln {
namespace {

/// An instruction set's bits include those of every set below it.
bool has_instructions(unsigned set) { return (dnnl_get_effective_cpu_isa() & set) == set; }

}  // namespace

bool is_supported(Precision precision) {
  return precision == Precision::f32 || has_instructions(dnnl_cpu_isa_avx512_core_bf16);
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

std::string kernels::instruction_set() {
  const std::string name = dnnl_cpu_isa2str(dnnl_get_effective_cpu_isa());
  const std::string prefix = "cpu_isa_";
  return name.starts_with(prefix) ? name.substr(prefix.size()) : name;
}

}  // namespace netkiln
