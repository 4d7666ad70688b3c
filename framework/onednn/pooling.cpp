#include <netkiln/pooling.hpp>

#include "onednn/image.hpp"

// One image at a time: a single primitive serves any number of rows, and each image has its own
// part of `saved`.

namespace netkiln {
namespace {

dnnl::algorithm pooling_algorithm(const Pooling& pooling) {
  return pooling.method == Pooling::Method::maximum ? dnnl::algorithm::pooling_max
                                                    : dnnl::algorithm::pooling_avg_include_padding;
}

dnnl::pooling_forward::primitive_desc describe_pooling(const Pooling& pooling, bool saves) {
  using onednn::dims;
  const Window& window = pooling.window;
  const auto kind = saves ? dnnl::prop_kind::forward_training : dnnl::prop_kind::forward_inference;
  const auto input = onednn::describe_images(1, pooling.input);
  const auto output = onednn::describe_images(1, pooling.output());
#if DNNL_VERSION_MAJOR >= 3
  return {onednn::engine(),
          kind,
          pooling_algorithm(pooling),
          input,
          output,
          dims(window.stride),
          dims(window.kernel),
          dims({0, 0}),
          dims(window.before),
          dims(window.after),
          onednn::attributes()};
#else
  return {{kind, pooling_algorithm(pooling), input, output, dims(window.stride),
           dims(window.kernel), dims(window.before), dims(window.after)},
          onednn::attributes(),
          onednn::engine()};
#endif
}

dnnl::pooling_backward::primitive_desc describe_pooling_backward(const Pooling& pooling) {
  using onednn::dims;
  const Window& window = pooling.window;
  const auto forward = describe_pooling(pooling, true);
#if DNNL_VERSION_MAJOR >= 3
  return {onednn::engine(),    pooling_algorithm(pooling),
          forward.src_desc(),  forward.dst_desc(),
          dims(window.stride), dims(window.kernel),
          dims({0, 0}),        dims(window.before),
          dims(window.after),  forward,
          onednn::attributes()};
#else
  return {{pooling_algorithm(pooling), forward.src_desc(), forward.dst_desc(), dims(window.stride),
           dims(window.kernel), dims(window.before), dims(window.after)},
          onednn::attributes(),
          onednn::engine(),
          forward};
#endif
}

}  // namespace

Index saved_per_image(const Pooling& pooling) {
  const auto bytes = describe_pooling(pooling, true).workspace_desc().get_size();
  return static_cast<Index>((bytes + sizeof(float) - 1) / sizeof(float));
}

void pool(const Pooling& pooling, ConstTensor input, Tensor output, Tensor saved) {
  const bool saves = !saved.empty();
  const auto key = onednn::window_key(pooling.input, pooling.window, pooling.method, saves);
  const auto& primitive = onednn::cached(key, [&] {
    return onednn::Primitive(describe_pooling(pooling, saves),
                             {DNNL_ARG_SRC, DNNL_ARG_DST, DNNL_ARG_WORKSPACE});
  });
  for (Index row = 0; row < input.rows; ++row) {
    primitive({&input(row, 0), &output(row, 0), saved.slice(row, 1).data});
  }
}

void pool_backward(const Pooling& pooling, ConstTensor output_gradient, ConstTensor saved,
                   Tensor input_gradient) {
  const auto key = onednn::window_key(pooling.input, pooling.window, pooling.method);
  const auto& primitive = onednn::cached(key, [&] {
    return onednn::Primitive(describe_pooling_backward(pooling),
                             {DNNL_ARG_DIFF_DST, DNNL_ARG_DIFF_SRC, DNNL_ARG_WORKSPACE});
  });
  for (Index row = 0; row < output_gradient.rows; ++row) {
    primitive({&output_gradient(row, 0), &input_gradient(row, 0), saved.slice(row, 1).data});
  }
}

}  // namespace netkiln
