#include "kernels/onednn/matmul.hpp"

#include "kernels/onednn/primitive.hpp"

namespace netkiln::onednn {
namespace {

dnnl::memory::desc describe_matrix(ConstMatrix view) {
  return {{view.rows, view.columns}, f32, {view.row_stride, view.column_stride}};
}

Primitive make_matmul(ConstMatrix left, ConstMatrix right, Matrix product, bool adds) {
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
  const dnnl::matmul::primitive_desc description(engine(), a, b, c, attributes);
#else
  const dnnl::matmul::primitive_desc description({a, b, c}, attributes, engine());
#endif
  return {description, {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST}};
}

}  // namespace

void multiply(ConstMatrix left, ConstMatrix right, Matrix product, bool adds) {
  const std::array<Index, 12> key{left.rows,           left.columns,       right.rows,
                                  right.columns,       product.rows,       product.columns,
                                  left.row_stride,     left.column_stride, right.row_stride,
                                  right.column_stride, product.row_stride, adds ? 1 : 0};
  cached(key, [&] { return make_matmul(left, right, product, adds); })(
      {left.data, right.data, product.data});
}

}  // namespace netkiln::onednn
