#include "kernels/lanes/lanes.hpp"

HWY_BEFORE_NAMESPACE();
namespace netkiln::kernels::NETKILN_UNIT {
const Unit& unit() {
  static const Unit whole = [] {
    Unit parts{.lanes = lanes};
    for (const auto add : {add_dense, add_sparse, add_copy, add_max_pooling, add_winograd, add_gelu,
                           add_int16, add_int16_rounding}) {
      add(parts);
    }
    return parts;
  }();
  return whole;
}

}  // namespace netkiln::kernels::NETKILN_UNIT
HWY_AFTER_NAMESPACE();
