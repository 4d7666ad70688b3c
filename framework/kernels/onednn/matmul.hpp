#pragma once

#include <netkiln/matmul.hpp>

namespace netkiln::onednn {

/// Sets `product` to `left × right`, or with `adds` adds that to it.
void multiply(ConstMatrix left, ConstMatrix right, Matrix product, bool adds);

}  // namespace netkiln::onednn
