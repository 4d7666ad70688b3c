#include <algorithm>
#include <netkiln/matmul.hpp>
#include <netkiln/vectorize.hpp>
#include <stdexcept>

#include "onednn/primitive.hpp"
#include "onednn/runtime.hpp"
#include "products/products.hpp"

namespace netkiln {
namespace {

dnnl::memory::desc describe_matrix(ConstMatrix view) {
  return {{view.rows, view.columns}, onednn::f32, {view.row_stride, view.column_stride}};
}

onednn::Primitive make_matmul(ConstMatrix left, ConstMatrix right, Matrix product, bool adds) {
  dnnl::primitive_attr attributes = onednn::attributes();
  if (adds) {
    dnnl::post_ops sum;
    sum.append_sum();
    attributes.set_post_ops(sum);
  }
  const auto a = describe_matrix(left);
  const auto b = describe_matrix(right);
  const auto c = describe_matrix(product);
#if DNNL_VERSION_MAJOR >= 3
  const dnnl::matmul::primitive_desc description(onednn::engine(), a, b, c, attributes);
#else
  const dnnl::matmul::primitive_desc description({a, b, c}, attributes, onednn::engine());
#endif
  return {description, {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST}};
}

void run_matmul(ConstMatrix left, ConstMatrix right, Matrix product, bool adds) {
  const std::array<Index, 12> key{left.rows,           left.columns,       right.rows,
                                  right.columns,       product.rows,       product.columns,
                                  left.row_stride,     left.column_stride, right.row_stride,
                                  right.column_stride, product.row_stride, adds ? 1 : 0};
  onednn::cached(key, [&] { return make_matmul(left, right, product, adds); })(
      {left.data, right.data, product.data});
}

/// Returns false where oneDNN is as fast as netkiln's own kernels.
bool multiply_if_faster(ConstMatrix left, ConstMatrix right, Matrix product, bool adds,
                        Precision precision) {
  if constexpr (products::has_x86_kernels) {
    const auto run = [&](std::string_view name, auto kernel) {
      onednn::note_kernel(name);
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
    onednn::note_kernel("netkiln:small");
    products::multiply_small(left, right, product, adds);
  } else if (vector_unit() == VectorUnit::baseline ||
             !multiply_if_faster(left, right, product, adds, precision)) {
    run_matmul(left, right, product, adds);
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
