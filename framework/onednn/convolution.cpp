#include <netkiln/convolution.hpp>
#include <string_view>

#include "onednn/convolution_kernels.hpp"
#include "onednn/image.hpp"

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

/// How a pass that reads the weights calls oneDNN. The layout that a kernel likes depends on the
/// number of images, so one image a call lets one packing serve any number of rows.
struct CallPlan {
  dnnl::memory::desc layout;
  /// For a wide kernel, oneDNN may have only its reference code unless it gets several images.
  bool takes_all_rows;

  Index images(Index rows) const { return takes_all_rows ? rows : 1; }
  onednn::Layout demand() const { return takes_all_rows ? onednn::Layout(layout) : std::nullopt; }
};

template <class Describe>
CallPlan plan_calls(const Convolution& convolution, Describe describe) {
  constexpr Index many_images = 64;
  const auto alone = describe(convolution, 1, {});
  if (!std::string_view(alone.impl_info_str()).starts_with("ref")) {
    return {alone.weights_desc(), false};
  }
  return {describe(convolution, many_images, {}).weights_desc(), true};
}

/// The packed weights hold the forward pass's layout, then the backward pass's.
struct CallPlans {
  CallPlan forward;
  CallPlan backward;
  Index backward_start;
};

const CallPlans& call_plans(const Convolution& convolution) {
  return onednn::cached(convolution_key(convolution), [&] {
    const CallPlan forward = plan_calls(convolution, onednn::forward_kernel);
    return CallPlans{forward, plan_calls(convolution, onednn::input_gradient_kernel),
                     floats_in(forward.layout)};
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
  return {{kernel, {DNNL_ARG_SRC, DNNL_ARG_DIFF_DST, DNNL_ARG_DIFF_WEIGHTS}},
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
  const CallPlans& plans = call_plans(convolution);
  return plans.backward_start + floats_in(plans.backward.layout);
}

void pack_weights(const Convolution& convolution, std::span<const float> weights,
                  std::span<float> packed) {
  const CallPlans& plans = call_plans(convolution);
  const auto& [forward, backward] = onednn::cached(convolution_key(convolution), [&] {
    const auto plain = onednn::plain_weights(convolution);
    return std::pair{make_reorder(plain, plans.forward.layout),
                     make_reorder(plain, plans.backward.layout)};
  });
  forward({weights.data(), packed.data()});
  backward({weights.data(), &packed[plans.backward_start]});
}

void convolve(const Convolution& convolution, ConstTensor input, std::span<const float> packed,
              std::span<const float> bias, Tensor output) {
  const CallPlan& plan = call_plans(convolution).forward;
  const Index images = plan.images(input.rows);
  const auto& primitive = onednn::cached(convolution_key(convolution, images), [&] {
    return onednn::Primitive(onednn::forward_kernel(convolution, images, plan.demand()),
                             {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_BIAS, DNNL_ARG_DST});
  });
  for (Index row = 0; row < input.rows; row += images) {
    primitive({&input(row, 0), packed.data(), bias.data(), &output(row, 0)});
  }
}

void convolve_backward(const Convolution& convolution, ConstTensor output_gradient,
                       std::span<const float> packed, Tensor input_gradient) {
  const CallPlans& plans = call_plans(convolution);
  const Index images = plans.backward.images(output_gradient.rows);
  const auto& primitive = onednn::cached(convolution_key(convolution, images), [&] {
    return onednn::Primitive(
        onednn::input_gradient_kernel(convolution, images, plans.backward.demand()),
        {DNNL_ARG_DIFF_DST, DNNL_ARG_WEIGHTS, DNNL_ARG_DIFF_SRC});
  });
  for (Index row = 0; row < output_gradient.rows; row += images) {
    primitive({&output_gradient(row, 0), &packed[plans.backward_start], &input_gradient(row, 0)});
  }
}

void add_weight_gradient(const Convolution& convolution, ConstTensor input,
                         ConstTensor output_gradient, std::span<float> weight_gradient) {
  const WeightGradientPass& pass = onednn::cached(convolution_key(convolution, input.rows), [&] {
    return make_weight_gradient_pass(convolution, input.rows);
  });
  float* weights = gradient_staging(pass.weight_floats);
  pass.compute({input.data, output_gradient.data, weights});
  pass.add_to_plain({weights, weight_gradient.data()});
}

}  // namespace netkiln
