#include <netkiln/matmul.hpp>
#include <stdexcept>

#include "onednn/primitive.hpp"
#include "onednn/small_matmul.hpp"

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

void multiply_matrices(ConstMatrix left, ConstMatrix right, Matrix product, bool adds) {
  if (left.columns != right.rows || left.rows != product.rows || right.columns != product.columns) {
    const auto text = [](ConstMatrix view) { return Shape{view.rows, view.columns}.text(); };
    throw std::invalid_argument("matmul: " + text(left) + " times " + text(right) +
                                " does not give " + text(product));
  }
  if (onednn::is_small_product(left, right)) {
    onednn::multiply_small(left, right, product, adds);
    return;
  }
  const std::array<Index, 12> key{left.rows,           left.columns,       right.rows,
                                  right.columns,       product.rows,       product.columns,
                                  left.row_stride,     left.column_stride, right.row_stride,
                                  right.column_stride, product.row_stride, adds ? 1 : 0};
  onednn::cached(key, [&] { return make_matmul(left, right, product, adds); })(
      {left.data, right.data, product.data});
}

}  // namespace

void matmul(ConstMatrix left, ConstMatrix right, Matrix product) {
  multiply_matrices(left, right, product, false);
}

void matmul_add(ConstMatrix left, ConstMatrix right, Matrix product) {
  multiply_matrices(left, right, product, true);
}

}  // namespace netkiln
