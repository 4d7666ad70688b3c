#pragma once

#include "kernels/products/products.hpp"

// These need AVX-512 with its bf16 instructions.

namespace netkiln::kernels {

/// Rounds to bf16, and joins the neighbours in each row into one 32-bit element. An odd row ends
/// with a zero. The result runs the same way in memory as the source.
ConstMatrix round_to_pairs(ConstMatrix source, Staging& staging);

/// Rounds each panel as it is copied, so that no second set of weights is kept.
void multiply_bf16(const Product& product);

}  // namespace netkiln::kernels
