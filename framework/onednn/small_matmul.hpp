#pragma once

#include <netkiln/matmul.hpp>

namespace netkiln::onednn {

/// Whether a product is so small that calling a primitive would take longer than the arithmetic.
bool is_small_product(ConstMatrix left, ConstMatrix right);

void multiply_small(ConstMatrix left, ConstMatrix right, Matrix product, bool adds);

}  // namespace netkiln::onednn
