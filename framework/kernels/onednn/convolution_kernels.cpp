#include "kernels/onednn/convolution_kernels.hpp"

#include "kernels/onednn/image.hpp"

namespace netkiln::onednn {
namespace {

using Tag = dnnl::memory::format_tag;
constexpr auto direct = dnnl::algorithm::convolution_direct;

dnnl::memory::dims weight_dims(const Convolution& convolution) {
  dnnl::memory::dims extents = convolution.weight_shape().dims;
  if (convolution.groups > 1) {
    extents.front() /= convolution.groups;
    extents.insert(extents.begin(), convolution.groups);
  }
  return extents;
}

enum class Result { output, input, weights };

/// A convolution in oneDNN's terms, for the pass that computes `result` or its gradient.
struct ConvolutionTerms {
  dnnl::memory::desc input, output, weights, bias;
  dnnl::memory::dims stride, gaps, before, after;

  ConvolutionTerms(const Convolution& convolution, Result result, Index images,
                   const Layout& layout = {})
      : input(describe_images(images, convolution.input,
                              result == Result::input ? f32 : factor_type(convolution.precision))),
        output(
            describe_images(images, convolution.output(),
                            result == Result::output ? f32 : factor_type(convolution.precision))),
        weights(layout.value_or(dnnl::memory::desc(
            weight_dims(convolution),
            result == Result::weights ? f32 : factor_type(convolution.precision), Tag::any))),
        bias(convolution.has_bias ? dnnl::memory::desc({convolution.filters}, f32, Tag::a)
                                  : dnnl::memory::desc()),
        stride(dims(convolution.window.stride)),
        gaps{convolution.window.dilation.height - 1, convolution.window.dilation.width - 1},
        before(dims(convolution.window.before)),
        after(dims(convolution.window.after)) {}
};

}  // namespace

dnnl::convolution_forward::primitive_desc forward_kernel(const Convolution& convolution,
                                                         Index images, const Layout& weights) {
  const ConvolutionTerms c(convolution, Result::output, images, weights);
  const auto training = dnnl::prop_kind::forward_training;
#if DNNL_VERSION_MAJOR >= 3
  return {engine(), training, direct, c.input,  c.weights, c.bias,
          c.output, c.stride, c.gaps, c.before, c.after,   attributes()};
#else
  return {
      {training, direct, c.input, c.weights, c.bias, c.output, c.stride, c.gaps, c.before, c.after},
      attributes(),
      engine()};
#endif
}

dnnl::convolution_backward_data::primitive_desc input_gradient_kernel(
    const Convolution& convolution, Index images, const Layout& weights) {
  const ConvolutionTerms c(convolution, Result::input, images, weights);
  const auto hint = forward_kernel(convolution, images, {});
#if DNNL_VERSION_MAJOR >= 3
  return {engine(), direct,   c.input, c.weights, c.output,    c.stride,
          c.gaps,   c.before, c.after, hint,      attributes()};
#else
  return {{direct, c.input, c.weights, c.output, c.stride, c.gaps, c.before, c.after},
          attributes(),
          engine(),
          hint};
#endif
}

dnnl::convolution_backward_weights::primitive_desc weight_gradient_kernel(
    const Convolution& convolution, Index images) {
  const ConvolutionTerms c(convolution, Result::weights, images);
  const auto hint = forward_kernel(convolution, images, {});
#if DNNL_VERSION_MAJOR >= 3
  return {engine(), direct,   c.input, c.weights, c.output,    c.stride,
          c.gaps,   c.before, c.after, hint,      attributes()};
#else
  return {{direct, c.input, c.weights, c.output, c.stride, c.gaps, c.before, c.after},
          attributes(),
          engine(),
          hint};
#endif
}

dnnl::memory::desc plain_weights(const Convolution& convolution) {
  return {weight_dims(convolution), f32, convolution.groups > 1 ? Tag::goihw : Tag::oihw};
}

}  // namespace netkiln::onednn
