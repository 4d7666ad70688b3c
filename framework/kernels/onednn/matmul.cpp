#include "kernels/onednn/operations.hpp"
#include "kernels/onednn/primitive.hpp"
#include "kernels/products/bf16.hpp"

namespace netkiln::onednn {
namespace {

/// An operand in bf16 and the same layout, which serves again while its stamp says so.
class Rounded {
 public:
  /// The strides count bf16 numbers.
  ConstMatrix of(ConstMatrix view) {
    if (view.column_stride != 1) {
      return of(view.transposed()).transposed();
    }
    if (!kernels::is_known_as(view, source_)) {
      source_ = {};
      pairs_ = kernels::round_to_pairs(view, staging_);
      source_ = view;
    }
    return {pairs_.data, view.rows, view.columns, 2 * pairs_.row_stride};
  }

 private:
  kernels::Staging staging_;
  ConstMatrix source_{};
  ConstMatrix pairs_{};
};

thread_local Rounded rounded_left;
thread_local Rounded rounded_right;

dnnl::memory::desc describe_matrix(ConstMatrix view, Precision precision = Precision::f32) {
  return {{view.rows, view.columns}, factor_type(precision), {view.row_stride, view.column_stride}};
}

Primitive make_matmul(ConstMatrix left, ConstMatrix right, Matrix product, bool adds,
                      Precision precision) {
  dnnl::primitive_attr attributes = onednn::attributes();
  if (adds) {
    dnnl::post_ops sum;
    sum.append_sum();
    attributes.set_post_ops(sum);
  }
  const auto a = describe_matrix(left, precision);
  const auto b = describe_matrix(right, precision);
  const auto c = describe_matrix(product);
#if DNNL_VERSION_MAJOR >= 3
  const dnnl::matmul::primitive_desc description(engine(), a, b, c, attributes);
#else
  const dnnl::matmul::primitive_desc description({a, b, c}, attributes, engine());
#endif
  return {description, {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST}};
}

}  // namespace

void multiply(ConstMatrix left, ConstMatrix right, Matrix product, bool adds, Precision precision) {
  if (precision == Precision::bf16) {
    left = rounded_left.of(left);
    right = rounded_right.of(right);
  }
  const std::array<Index, 13> key{left.rows,
                                  left.columns,
                                  right.rows,
                                  right.columns,
                                  product.rows,
                                  product.columns,
                                  left.row_stride,
                                  left.column_stride,
                                  right.row_stride,
                                  right.column_stride,
                                  product.row_stride,
                                  adds ? 1 : 0,
                                  static_cast<Index>(precision)};
  cached(key, [&] { return make_matmul(left, right, product, adds, precision); })(
      {left.data, right.data, product.data});
}

}  // namespace netkiln::onednn
