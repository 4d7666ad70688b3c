#include <bit>

#include "kernels/onednn/operations.hpp"
#include "kernels/onednn/primitive.hpp"

namespace netkiln::onednn {
namespace {

using NormalizationFlags = dnnl::normalization_flags;

NormalizationFlags weight_and_bias() {
  return NormalizationFlags::use_scale | NormalizationFlags::use_shift;
}

std::array<Index, 3> normalization_key(ConstTensor input, float epsilon) {
  return {input.rows, input.width, std::bit_cast<std::int32_t>(epsilon)};
}

dnnl::layer_normalization_forward::primitive_desc describe_row_normalization(ConstTensor input,
                                                                             float epsilon) {
  using Tag = dnnl::memory::format_tag;
  const dnnl::memory::desc data({input.rows, input.width}, f32, Tag::ab);
  const dnnl::memory::desc moments({input.rows}, f32, Tag::a);
  const auto training = dnnl::prop_kind::forward_training;
#if DNNL_VERSION_MAJOR >= 3
  return {engine(), training, data, data, moments, epsilon, weight_and_bias(), attributes()};
#else
  return {{training, data, moments, epsilon, weight_and_bias()}, attributes(), engine()};
#endif
}

Primitive make_row_normalization_backward(ConstTensor input, float epsilon) {
  const auto forward = describe_row_normalization(input, epsilon);
  const auto data = forward.src_desc();
  const auto all = dnnl::prop_kind::backward;
#if DNNL_VERSION_MAJOR >= 3
  const dnnl::layer_normalization_backward::primitive_desc description(
      engine(), all, data, data, data, forward.mean_desc(), epsilon, weight_and_bias(), forward,
      attributes());
#else
  const dnnl::layer_normalization_backward::primitive_desc description(
      {all, data, data, forward.mean_desc(), epsilon, weight_and_bias()}, attributes(), engine(),
      forward);
#endif
  return {description,
          {DNNL_ARG_SRC, DNNL_ARG_MEAN, DNNL_ARG_VARIANCE, DNNL_ARG_SCALE, DNNL_ARG_SHIFT,
           DNNL_ARG_DIFF_DST, DNNL_ARG_DIFF_SRC, DNNL_ARG_DIFF_SCALE, DNNL_ARG_DIFF_SHIFT}};
}

}  // namespace

void normalize_rows(const Normalization& normalization, const Moments& moments, ConstTensor input,
                    Tensor output) {
  const auto& primitive = cached(normalization_key(input, normalization.epsilon), [&] {
    return Primitive(describe_row_normalization(input, normalization.epsilon),
                     {DNNL_ARG_SRC, DNNL_ARG_MEAN, DNNL_ARG_VARIANCE, DNNL_ARG_SCALE,
                      DNNL_ARG_SHIFT, DNNL_ARG_DST});
  });
  primitive({input.data, moments.mean.data(), moments.variance.data(), normalization.weight.data(),
             normalization.bias.data(), output.data});
}

void normalize_rows_backward(const Normalization& normalization, const Moments& moments,
                             ConstTensor input, ConstTensor output_gradient, Tensor input_gradient,
                             std::span<float> weight_gradient, std::span<float> bias_gradient) {
  const auto& primitive = cached(normalization_key(input, normalization.epsilon), [&] {
    return make_row_normalization_backward(input, normalization.epsilon);
  });
  primitive({input.data, moments.mean.data(), moments.variance.data(), normalization.weight.data(),
             normalization.bias.data(), output_gradient.data, input_gradient.data,
             weight_gradient.data(), bias_gradient.data()});
}

}  // namespace netkiln::onednn
