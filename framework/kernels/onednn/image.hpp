#pragma once

#include <netkiln/window.hpp>

#include "kernels/onednn/primitive.hpp"

namespace netkiln::onednn {

inline dnnl::memory::desc describe_images(Index count, const Shape& image,
                                          dnnl::memory::data_type type = f32) {
  return {{count, image[2], image[0], image[1]}, type, dnnl::memory::format_tag::nhwc};
}

inline dnnl::memory::dims dims(Pair pair) { return {pair.height, pair.width}; }

/// A key for `cached`: the image, the window, and whatever else decides the primitive.
template <class... More>
auto window_key(const Shape& image, const Window& window, More... more) {
  return std::array{image[0],
                    image[1],
                    image[2],
                    window.kernel.height,
                    window.kernel.width,
                    window.stride.height,
                    window.stride.width,
                    window.dilation.height,
                    window.dilation.width,
                    window.before.height,
                    window.before.width,
                    window.after.height,
                    window.after.width,
                    static_cast<Index>(more)...};
}

}  // namespace netkiln::onednn
