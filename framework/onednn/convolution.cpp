#include <netkiln/convolution.hpp>
#include <netkiln/vectorize.hpp>

#include "onednn/convolution_kernels.hpp"
#include "onednn/image.hpp"

// The passes that read weights take one image at a time. oneDNN's choice of layout depends on the
// number of images, so only then does one packing serve any number of rows.

namespace netkiln {
namespace {

constexpr Index floats_per_line = 16;

/// Rounded up to whole cache lines.
Index floats_in(const dnnl::memory::desc& layout) {
  const auto floats = static_cast<Index>(layout.get_size() / sizeof(float));
  return (floats + floats_per_line - 1) / floats_per_line * floats_per_line;
}

auto convolution_key(const Convolution& convolution, Index images = 1) {
  return onednn::window_key(convolution.input, convolution.window, convolution.filters,
                            convolution.groups, convolution.has_bias, images);
}

onednn::Primitive make_reorder(const dnnl::memory::desc& from, const dnnl::memory::desc& to,
                               bool adds = false) {
  dnnl::primitive_attr attributes = onednn::attributes();
  if (adds) {
    dnnl::post_ops sum;
    sum.append_sum();
    attributes.set_post_ops(sum);
  }
  return {dnnl::reorder::primitive_desc(onednn::engine(), from, onednn::engine(), to, attributes),
          {DNNL_ARG_FROM, DNNL_ARG_TO}};
}

/// The packed weights hold the forward pass's layout, then the backward pass's.
struct WeightLayouts {
  dnnl::memory::desc forward;
  dnnl::memory::desc backward;
  Index backward_start;
};

const WeightLayouts& weight_layouts(const Convolution& convolution) {
  return onednn::cached(convolution_key(convolution), [&] {
    const auto forward = onednn::forward_kernel(convolution, 1).weights_desc();
    return WeightLayouts{forward, onednn::input_gradient_kernel(convolution, 1).weights_desc(),
                         floats_in(forward)};
  });
}

/// Where this thread's kernels write gradients in their own layout.
float* gradient_staging(Index floats) {
  struct alignas(64) Line {
    std::array<float, floats_per_line> values;
  };
  thread_local std::vector<Line> lines;
  lines.resize(std::max<std::size_t>(lines.size(), floats / floats_per_line + 1));
  return lines.front().values.data();
}

struct WeightGradientPass {
  onednn::Primitive compute;
  onednn::Primitive add_to_plain;
  Index weight_floats;
};

WeightGradientPass make_weight_gradient_pass(const Convolution& convolution, Index images) {
  const auto kernel = onednn::weight_gradient_kernel(convolution, images);
  return {{kernel, {DNNL_ARG_SRC, DNNL_ARG_DIFF_DST, DNNL_ARG_DIFF_WEIGHTS, DNNL_ARG_DIFF_BIAS}},
          make_reorder(kernel.diff_weights_desc(), onednn::plain_weights(convolution), true),
          floats_in(kernel.diff_weights_desc())};
}

}  // namespace

Index packed_size(const Convolution& convolution) {
  if (convolution.weight_shape().size() > Window::largest_tensor) {
    throw InputError("its weights are " + convolution.weight_shape().text() +
                         ", over the limit of 500 million values",
                     "use fewer filters or a smaller kernel");
  }
  const WeightLayouts& layouts = weight_layouts(convolution);
  return layouts.backward_start + floats_in(layouts.backward);
}

void pack_weights(const Convolution& convolution, std::span<const float> weights,
                  std::span<float> packed) {
  const WeightLayouts& layouts = weight_layouts(convolution);
  const auto& [forward, backward] = onednn::cached(convolution_key(convolution), [&] {
    const auto plain = onednn::plain_weights(convolution);
    return std::pair{make_reorder(plain, layouts.forward), make_reorder(plain, layouts.backward)};
  });
  forward({weights.data(), packed.data()});
  backward({weights.data(), &packed[layouts.backward_start]});
}

void convolve(const Convolution& convolution, ConstTensor input, std::span<const float> packed,
              std::span<const float> bias, Tensor output) {
  const auto& primitive = onednn::cached(convolution_key(convolution), [&] {
    return onednn::Primitive(onednn::forward_kernel(convolution, 1),
                             {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_BIAS, DNNL_ARG_DST});
  });
  for (Index row = 0; row < input.rows; ++row) {
    primitive({&input(row, 0), packed.data(), bias.data(), &output(row, 0)});
  }
}

void convolve_backward(const Convolution& convolution, ConstTensor output_gradient,
                       std::span<const float> packed, Tensor input_gradient) {
  const auto& primitive = onednn::cached(convolution_key(convolution), [&] {
    return onednn::Primitive(onednn::input_gradient_kernel(convolution, 1),
                             {DNNL_ARG_DIFF_DST, DNNL_ARG_WEIGHTS, DNNL_ARG_DIFF_SRC});
  });
  const float* weights = &packed[weight_layouts(convolution).backward_start];
  for (Index row = 0; row < output_gradient.rows; ++row) {
    primitive({&output_gradient(row, 0), weights, &input_gradient(row, 0)});
  }
}

void add_convolution_gradients(const Convolution& convolution, ConstTensor input,
                               ConstTensor output_gradient, std::span<float> weight_gradient,
                               std::span<float> bias_gradient) {
  const WeightGradientPass& pass = onednn::cached(convolution_key(convolution, input.rows), [&] {
    return make_weight_gradient_pass(convolution, input.rows);
  });
  float* weights = gradient_staging(pass.weight_floats + convolution.filters);
  const float* bias = weights + pass.weight_floats;
  pass.compute({input.data, output_gradient.data, weights, bias});
  pass.add_to_plain({weights, weight_gradient.data()});
  for_each_index(std::ssize(bias_gradient), [=](Index i) { bias_gradient[i] += bias[i]; });
}

}  // namespace netkiln
