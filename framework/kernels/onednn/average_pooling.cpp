#include "kernels/onednn/image.hpp"
#include "kernels/onednn/operations.hpp"

namespace netkiln::onednn {
namespace {

constexpr auto average_with_padding = dnnl::algorithm::pooling_avg_include_padding;

dnnl::pooling_forward::primitive_desc describe_pooling(const Pooling& pooling, Index images) {
  const Window& window = pooling.window;
  const auto kind = dnnl::prop_kind::forward_training;
  const auto input = describe_images(images, pooling.input);
  const auto output = describe_images(images, pooling.output());
#if DNNL_VERSION_MAJOR >= 3
  return {engine(),
          kind,
          average_with_padding,
          input,
          output,
          dims(window.stride),
          dims(window.kernel),
          dims({0, 0}),
          dims(window.before),
          dims(window.after),
          attributes()};
#else
  return {{kind, average_with_padding, input, output, dims(window.stride), dims(window.kernel),
           dims(window.before), dims(window.after)},
          attributes(),
          engine()};
#endif
}

dnnl::pooling_backward::primitive_desc describe_pooling_backward(const Pooling& pooling,
                                                                 Index images) {
  const Window& window = pooling.window;
  const auto forward = describe_pooling(pooling, images);
#if DNNL_VERSION_MAJOR >= 3
  return {engine(),
          average_with_padding,
          forward.src_desc(),
          forward.dst_desc(),
          dims(window.stride),
          dims(window.kernel),
          dims({0, 0}),
          dims(window.before),
          dims(window.after),
          forward,
          attributes()};
#else
  return {{average_with_padding, forward.src_desc(), forward.dst_desc(), dims(window.stride),
           dims(window.kernel), dims(window.before), dims(window.after)},
          attributes(),
          engine(),
          forward};
#endif
}

}  // namespace

void average_pool(const Pooling& pooling, ConstTensor input, Tensor output) {
  cached(window_key(pooling.input, pooling.window, input.rows), [&] {
    return Primitive(describe_pooling(pooling, input.rows), {DNNL_ARG_SRC, DNNL_ARG_DST});
  })({input.data, output.data});
}

void average_pool_backward(const Pooling& pooling, ConstTensor output_gradient,
                           Tensor input_gradient) {
  cached(window_key(pooling.input, pooling.window, input_gradient.rows), [&] {
    return Primitive(describe_pooling_backward(pooling, input_gradient.rows),
                     {DNNL_ARG_DIFF_DST, DNNL_ARG_DIFF_SRC});
  })({output_gradient.data, input_gradient.data});
}

}  // namespace netkiln::onednn
