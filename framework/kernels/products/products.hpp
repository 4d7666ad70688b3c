#pragma once

#include <netkiln/matmul.hpp>

// Each `multiply` sets `product` to `left × right`, or with `adds` adds that to it.

namespace netkiln::products {

/// Without them only the small product is defined. The others also need AVX2 at run time.
#if defined(__x86_64__)
constexpr bool has_x86_kernels = true;
#else
constexpr bool has_x86_kernels = false;
#endif

/// Too small to repay any rearranging.
bool is_small(ConstMatrix left, ConstMatrix right);
void multiply_small(ConstMatrix left, ConstMatrix right, Matrix product, bool adds);

/// Few long columns, each contiguous, as in the forward pass of a layer with few units.
bool is_narrow(ConstMatrix left, ConstMatrix right);
void multiply_narrow(ConstMatrix left, ConstMatrix right, Matrix product, bool adds);

/// oneDNN loses a third of its speed or more on a transposed `right`, and on strides that crowd the
/// cache.
bool repays_panels(ConstMatrix left, ConstMatrix right);
void multiply_panels(ConstMatrix left, ConstMatrix right, Matrix product, bool adds);

bool repays_rounding(ConstMatrix left, ConstMatrix right);
void multiply_panels_bf16(ConstMatrix left, ConstMatrix right, Matrix product, bool adds);

}  // namespace netkiln::products
