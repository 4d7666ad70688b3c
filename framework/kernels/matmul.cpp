#include "kernels/onednn/matmul.hpp"

#include <algorithm>
#include <netkiln/matmul.hpp>
#include <netkiln/vectorize.hpp>
#include <stdexcept>

#include "kernels/products/products.hpp"
#include "kernels/record.hpp"

namespace netkiln {
namespace {

/// Returns false where oneDNN is as fast as netkiln's own kernels.
bool multiply_if_faster(ConstMatrix left, ConstMatrix right, Matrix product, bool adds,
                        Precision precision) {
  if constexpr (products::has_x86_kernels) {
    const auto run = [&](std::string_view name, auto kernel) {
      kernels::note(name);
      kernel(left, right, product, adds);
      return true;
    };
    if (products::is_narrow(left, right)) {
      return run("netkiln:narrow", products::multiply_narrow);
    }
    if (precision == Precision::bf16 && products::repays_rounding(left, right)) {
      return run("netkiln:panels_bf16", products::multiply_panels_bf16);
    }
    if (products::repays_panels(left, right)) {
      return run("netkiln:panels", products::multiply_panels);
    }
  }
  return false;
}

void multiply_matrices(ConstMatrix left, ConstMatrix right, Matrix product, bool adds,
                       Precision precision) {
  if (left.columns != right.rows || left.rows != product.rows || right.columns != product.columns) {
    const auto text = [](ConstMatrix view) { return Shape{view.rows, view.columns}.text(); };
    throw std::invalid_argument("matmul: " + text(left) + " times " + text(right) +
                                " does not give " + text(product));
  }
  if (left.columns == 0 || product.rows == 0 || product.columns == 0) {
    for (Index row = 0; !adds && row < product.rows; ++row) {
      std::fill_n(product.data + row * product.row_stride, product.columns, 0.0F);
    }
  } else if (products::is_small(left, right)) {
    kernels::note("netkiln:small");
    products::multiply_small(left, right, product, adds);
  } else if (vector_unit() == VectorUnit::baseline ||
             !multiply_if_faster(left, right, product, adds, precision)) {
    onednn::multiply(left, right, product, adds);
  }
}

}  // namespace

void matmul(ConstMatrix left, ConstMatrix right, Matrix product, Precision precision) {
  multiply_matrices(left, right, product, false, precision);
}

void matmul_add(ConstMatrix left, ConstMatrix right, Matrix product, Precision precision) {
  multiply_matrices(left, right, product, true, precision);
}

}  // namespace netkiln
