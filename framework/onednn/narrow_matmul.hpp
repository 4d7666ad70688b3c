#pragma once

#include <netkiln/matmul.hpp>

namespace netkiln::onednn {

/// Computes a product of a few long dot products for each row, on a CPU with AVX2 and no more, and
/// returns false for any other. There, oneDNN repacks the right side at every call and pads it.
bool multiply_if_narrow(ConstMatrix left, ConstMatrix right, Matrix product, bool adds);

}  // namespace netkiln::onednn
