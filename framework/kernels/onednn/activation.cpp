#include "kernels/onednn/operations.hpp"
#include "kernels/onednn/primitive.hpp"

namespace netkiln::onednn {
namespace {

/// Those functions that take a coefficient want 1. The others ignore it.
constexpr float eltwise_alpha = 1;

dnnl::algorithm eltwise_algorithm(Activation function) {
  using dnnl::algorithm;
  constexpr std::array algorithms{algorithm::eltwise_elu,       algorithm::eltwise_gelu_erf,
                                  algorithm::eltwise_logistic,  algorithm::eltwise_swish,
                                  algorithm::eltwise_soft_relu, algorithm::eltwise_tanh};
  return algorithms.at(static_cast<std::size_t>(function));
}

dnnl::eltwise_forward::primitive_desc describe_eltwise(Activation function, Index size) {
  const dnnl::memory::desc data({size}, f32, dnnl::memory::format_tag::a);
  const auto training = dnnl::prop_kind::forward_training;
  const auto algorithm = eltwise_algorithm(function);
#if DNNL_VERSION_MAJOR >= 3
  return {engine(), training, algorithm, data, data, eltwise_alpha, 0.0F, attributes()};
#else
  return {{training, algorithm, data, eltwise_alpha}, attributes(), engine()};
#endif
}

Primitive make_eltwise_backward(Activation function, Index size) {
  const auto forward = describe_eltwise(function, size);
  const auto data = forward.src_desc();
  const auto algorithm = eltwise_algorithm(function);
#if DNNL_VERSION_MAJOR >= 3
  const dnnl::eltwise_backward::primitive_desc description(
      engine(), algorithm, data, data, data, eltwise_alpha, 0.0F, forward, attributes());
#else
  const dnnl::eltwise_backward::primitive_desc description({algorithm, data, data, eltwise_alpha},
                                                           attributes(), engine(), forward);
#endif
  return {description, {DNNL_ARG_SRC, DNNL_ARG_DIFF_DST, DNNL_ARG_DIFF_SRC}};
}

Primitive make_softmax(Index rows, Index width) {
  const dnnl::memory::desc data({rows, width}, f32, dnnl::memory::format_tag::ab);
  const auto inference = dnnl::prop_kind::forward_inference;
#if DNNL_VERSION_MAJOR >= 3
  const dnnl::softmax_forward::primitive_desc description(
      engine(), inference, dnnl::algorithm::softmax_accurate, data, data, 1, attributes());
#else
  const dnnl::softmax_forward::primitive_desc description({inference, data, 1}, attributes(),
                                                          engine());
#endif
  return {description, {DNNL_ARG_SRC, DNNL_ARG_DST}};
}

}  // namespace

void activate(Activation function, ConstTensor input, Tensor output) {
  cached(std::array{static_cast<Index>(function), input.size()}, [&] {
    return Primitive(describe_eltwise(function, input.size()), {DNNL_ARG_SRC, DNNL_ARG_DST});
  })({input.data, output.data});
}

void activate_backward(Activation function, ConstTensor input, ConstTensor output_gradient,
                       Tensor input_gradient) {
  cached(std::array{static_cast<Index>(function), input.size()}, [&] {
    return make_eltwise_backward(function, input.size());
  })({input.data, output_gradient.data, input_gradient.data});
}

void softmax_rows(ConstTensor input, Tensor output) {
  cached(std::array{input.rows, input.width},
         [&] { return make_softmax(input.rows, input.width); })({input.data, output.data});
}

}  // namespace netkiln::onednn
