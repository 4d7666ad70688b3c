#include <algorithm>
#include <array>
#include <netkiln/fused.hpp>
#include <netkiln/matmul.hpp>
#include <stdexcept>

#include "kernels/arithmetic.hpp"
#include "kernels/cpu.hpp"
#include "kernels/onednn/operations.hpp"
#include "kernels/products/bf16.hpp"

namespace netkiln {
namespace kernels {
namespace {

bool has_unit_stride(ConstMatrix matrix) {
  return matrix.row_stride == 1 || matrix.column_stride == 1;
}

bool repays_rounding(const Product& product) {
  return std::min({product.left.rows, product.left.columns, product.right.columns}) >= 16;
}

/// With AVX-512, oneDNN 3.7 multiplies a vector with gaps wrongly.
bool is_vector_with_gaps(ConstMatrix view) {
  return (view.rows == 1 && view.column_stride != 1) || (view.columns == 1 && view.row_stride != 1);
}

/// A large matrix times a vector reads each value once, and so cannot repay turning it for a chain.
bool is_faster_on_onednn(const Product& product) {
  const Matrix result = product.result;
  return unit().lanes == 1 ||
         (std::min(result.rows, result.columns) == 1 && product.left.columns >= 64 &&
          !is_thin(product) && result.rows * result.columns * product.left.columns >= 8192 &&
          std::ranges::none_of(std::array<ConstMatrix, 3>{product.left, product.right, result},
                               is_vector_with_gaps));
}

void set_to_start(const Product& product) {
  const Matrix result = product.result;
  if (product.start.data == nullptr) {
    for (Index row = 0; row < result.rows; ++row) {
      std::fill_n(result.data + row * result.row_stride, result.columns, 0.0F);
    }
  } else if (product.start.data != result.data) {
    unit().copy(product.start, result);
  }
}

void multiply_on_onednn(const Product& product, Precision precision) {
  const bool adds = product.start.data != nullptr;
  if (adds) {
    set_to_start(product);
  }
  onednn::multiply(product.left, product.right, product.result, adds, precision);
}

void multiply(const Product& product, Precision precision) {
  const auto& [left, right, result, start] = product;
  if (left.columns != right.rows || left.rows != result.rows || right.columns != result.columns) {
    const auto text = [](ConstMatrix view) { return Shape{view.rows, view.columns}.text(); };
    throw std::invalid_argument("matmul: " + text(left) + " times " + text(right) +
                                " does not give " + text(result));
  }
  const bool may_differ = is_native() && has_unit_stride(left) && has_unit_stride(right);
  if (left.columns == 0 || result.rows == 0 || result.columns == 0) {
    set_to_start(product);
  } else if (precision == Precision::int16) {
    multiply_int16(product);
  } else if (may_differ && precision == Precision::bf16 && repays_rounding(product)) {
    has_bf16_tiles() ? multiply_on_onednn(product, precision) : multiply_bf16(product);
  } else if (may_differ && is_faster_on_onednn(product)) {
    multiply_on_onednn(product, Precision::f32);
  } else {
    multiply_chains(product);
  }
}

}  // namespace
}  // namespace kernels

void matmul(ConstMatrix left, ConstMatrix right, Matrix product, Precision precision) {
  kernels::multiply({left, right, product}, precision);
}

void matmul_bias(ConstMatrix left, ConstMatrix right, std::span<const float> bias, Matrix product,
                 Precision precision) {
  if (!bias.empty() && std::ssize(bias) != product.columns) {
    throw std::invalid_argument("matmul: a bias of " + std::to_string(bias.size()) +
                                " values does not suit " + std::to_string(product.columns) +
                                " columns");
  }
  kernels::multiply({left,
                     right,
                     product,
                     {bias.empty() ? nullptr : bias.data(), product.rows, product.columns, 0}},
                    precision);
}

void matmul_add(ConstMatrix left, ConstMatrix right, Matrix product, Precision precision) {
  kernels::multiply({left, right, product, product}, precision);
}

void add_products(const float* left, const float* right, float* sums, Index count) {
  kernels::unit().add_products(left, right, sums, count);
}

}  // namespace netkiln
