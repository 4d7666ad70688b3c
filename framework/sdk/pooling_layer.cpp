#include <netkiln/pooling_layer.hpp>

namespace netkiln {

Shape PoolingLayer::plan(LayerSetup& setup, const Window& window) {
  pooling = {.input = setup.image(), .window = window};
  Shape output = pooling.output();
  setup.flops = static_cast<double>(output.size()) * window.kernel.height * window.kernel.width;
  setup.backward_reads_input = false;
  setup.backward_reads_output = false;
  return output;
}

void SlidingPoolingLayer::validate() const {
  if (2 * padding.height > kernel.height || 2 * padding.width > kernel.width) {
    throw InputError::in_option("padding",
                                "a padding of " + Shape{padding.height, padding.width}.text() +
                                    " is more than half of the kernel, " +
                                    Shape{kernel.height, kernel.width}.text(),
                                "use less padding or a larger kernel");
  }
}

Window SlidingPoolingLayer::window() const {
  return {.kernel = kernel, .stride = stride.value_or(kernel), .before = padding, .after = padding};
}

}  // namespace netkiln
