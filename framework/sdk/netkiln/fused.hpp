#pragma once

#include <netkiln/shape.hpp>

namespace netkiln {

/// `sums[i] += left[i] × right[i]`, rounded once as in `matmul`, and with the same bits everywhere.
void add_products(const float* left, const float* right, float* sums, Index count);

}  // namespace netkiln
