#include <algorithm>
#include <netkiln/convolution.hpp>
#include <string_view>

#include "kernels/convolutions/method.hpp"
#include "kernels/onednn/convolution_kernels.hpp"
#include "kernels/onednn/image.hpp"
#include "kernels/products/bf16.hpp"

namespace netkiln::kernels {
namespace {

/// Rounded up to whole cache lines.
Index floats_in(const dnnl::memory::desc& layout) {
  const auto floats = static_cast<Index>(layout.get_size() / sizeof(float));
  return (floats + floats_per_line - 1) / floats_per_line * floats_per_line;
}

auto convolution_key(const Convolution& convolution, Index images = 1) {
  return onednn::window_key(convolution.input, convolution.window, convolution.filters,
                            convolution.groups, convolution.has_bias, convolution.precision,
                            images);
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

bool is_reference(const dnnl::primitive_desc_base& kernel) {
  return std::string_view(kernel.impl_info_str()).starts_with("ref");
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
  if (!is_reference(alone)) {
    return {alone.weights_desc(), false};
  }
  return {describe(convolution, many_images, {}).weights_desc(), true};
}

struct CallPlans {
  /// With the precision that is really used.
  Convolution convolution;
  CallPlan forward;
  CallPlan backward;
};

/// It takes whole vectors of channels, and a kernel for each pass.
bool gains_from_bf16(const Convolution& convolution) {
  // oneDNN 3.7's AMX kernel gives wrong sums for a strided output that is one pixel wide.
  if (convolution.output()[1] == 1 && convolution.window.stride.width > 1) {
    return false;
  }
  const Index channel_step = floats_per_line * convolution.groups;
  return convolution.input.last() % channel_step == 0 && convolution.filters % channel_step == 0 &&
         !is_reference(onednn::forward_kernel(convolution, 1, {})) &&
         !is_reference(onednn::input_gradient_kernel(convolution, 1, {})) &&
         !is_reference(onednn::weight_gradient_kernel(convolution, 1));
}

const CallPlans& call_plans(const Convolution& asked) {
  return onednn::cached(convolution_key(asked), [&] {
    const bool rounds = asked.precision == Precision::bf16 && gains_from_bf16(asked);
    const Convolution used = asked.in(rounds ? Precision::bf16 : Precision::f32);
    return CallPlans{used, plan_calls(used, onednn::forward_kernel),
                     plan_calls(used, onednn::input_gradient_kernel)};
  });
}

/// Images as the kernels read them. They stay valid until `staging` is used again.
const void* factors(const Convolution& convolution, ConstTensor images, Staging& staging) {
  if (convolution.precision == Precision::bf16) {
    return round_to_pairs({images.data, 1, images.size(), images.size()}, staging).data;
  }
  return images.data;
}

thread_local Staging input_staging;
thread_local Staging output_staging;
/// Where the kernels write a weight gradient in their own layout.
thread_local Staging weight_staging;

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

/// For a strided 1×1 kernel on fewer channels than a vector holds, oneDNN's weight gradient writes
/// past its workspace. With the pixels picked out beforehand, it needs no stride.
bool needs_sampling(const Convolution& convolution) {
  const Window& window = convolution.window;
  return window.kernel == Pair{1, 1} && window.stride != Pair{1, 1} && window.before == Pair{} &&
         window.after == Pair{} && convolution.input.last() < floats_per_line;
}

ConstTensor sample_pixels(const Convolution& convolution, ConstTensor images,
                          const Shape& sampled) {
  const Pair stride = convolution.window.stride;
  const Index channels = sampled.last();
  const Tensor result{input_staging.room_for(images.rows * sampled.size()), images.rows,
                      sampled.size()};
  float* next = result.data;
  for (Index row = 0; row < images.rows; ++row) {
    for (Index y = 0; y < sampled[0]; ++y) {
      for (Index x = 0; x < sampled[1]; ++x) {
        const Index pixel = y * stride.height * convolution.input[1] + x * stride.width;
        next = std::copy_n(&images(row, pixel * channels), channels, next);
      }
    }
  }
  return result;
}

template <CallPlan CallPlans::*pass>
Index floats_for(const Convolution& convolution) {
  return floats_in((call_plans(convolution).*pass).layout);
}

template <CallPlan CallPlans::*pass>
void pack_for(const Convolution& convolution, const float* weights, float* packed) {
  onednn::cached(convolution_key(convolution), [&] {
    return make_reorder(onednn::plain_weights(convolution), (call_plans(convolution).*pass).layout);
  })({weights, packed});
}

void onednn_convolve(const Convolution& convolution, ConstTensor input, const float* packed,
                     const float* bias, Tensor output) {
  const CallPlans& plans = call_plans(convolution);
  const Index images = plans.forward.images(input.rows);
  const auto& primitive = onednn::cached(convolution_key(convolution, images), [&] {
    return onednn::Primitive(
        onednn::forward_kernel(plans.convolution, images, plans.forward.demand()),
        {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_BIAS, DNNL_ARG_DST});
  });
  for (Index row = 0; row < input.rows; row += images) {
    primitive({factors(plans.convolution, input.slice(row, images), input_staging), packed, bias,
               &output(row, 0)});
  }
}

void onednn_input_gradient(const Convolution& convolution, ConstTensor output_gradient,
                           const float* packed, Tensor input_gradient) {
  const CallPlans& plans = call_plans(convolution);
  const Index images = plans.backward.images(output_gradient.rows);
  const auto& primitive = onednn::cached(convolution_key(convolution, images), [&] {
    return onednn::Primitive(
        onednn::input_gradient_kernel(plans.convolution, images, plans.backward.demand()),
        {DNNL_ARG_DIFF_DST, DNNL_ARG_WEIGHTS, DNNL_ARG_DIFF_SRC});
  });
  for (Index row = 0; row < output_gradient.rows; row += images) {
    primitive({factors(plans.convolution, output_gradient.slice(row, images), output_staging),
               packed, &input_gradient(row, 0)});
  }
}

void onednn_weight_gradient(const Convolution& convolution, ConstTensor input,
                            ConstTensor output_gradient, float* weight_gradient) {
  if (needs_sampling(convolution)) {
    const Shape sampled = convolution.window.output(convolution.input, convolution.input.last());
    onednn_weight_gradient({sampled, convolution.filters, convolution.groups},
                           sample_pixels(convolution, input, sampled), output_gradient,
                           weight_gradient);
    return;
  }
  const Convolution& used = call_plans(convolution).convolution;
  const WeightGradientPass& pass = onednn::cached(convolution_key(convolution, input.rows), [&] {
    return make_weight_gradient_pass(used, input.rows);
  });
  float* weights = weight_staging.room_for(pass.weight_floats);
  pass.compute({factors(used, input, input_staging), factors(used, output_gradient, output_staging),
                weights});
  pass.add_to_plain({weights, weight_gradient});
}

}  // namespace

const ForwardMethod onednn_forward{floats_for<&CallPlans::forward>, pack_for<&CallPlans::forward>,
                                   onednn_convolve};
const BackwardMethod onednn_backward{floats_for<&CallPlans::backward>,
                                     pack_for<&CallPlans::backward>, onednn_input_gradient,
                                     onednn_weight_gradient};

}  // namespace netkiln::kernels
