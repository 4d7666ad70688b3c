#pragma once

#include <algorithm>
#include <netkiln/window.hpp>

namespace netkiln::kernels {

/// The taps of a window, along one axis, that fall on the image.
struct TapRange {
  Index first;
  Index end;
  /// The pixel under tap 0, which may lie in the padding.
  Index origin;
};

/// A window over an image, in plain numbers.
struct Geometry {
  Geometry(const Shape& image, const Window& sliding)
      : window(sliding),
        height(image[0]),
        width(image[1]),
        channels(image[2]),
        padded_height(window.before.height + height + window.after.height),
        padded_width(window.before.width + width + window.after.width),
        out_height((padded_height - window.span().height) / window.stride.height + 1),
        out_width((padded_width - window.span().width) / window.stride.width + 1),
        taps(window.kernel.height * window.kernel.width) {}

  TapRange rows_at(Index y) const {
    return on_image(y * window.stride.height - window.before.height, window.kernel.height,
                    window.dilation.height, height);
  }
  TapRange columns_at(Index x) const {
    return on_image(x * window.stride.width - window.before.width, window.kernel.width,
                    window.dilation.width, width);
  }

  /// Calls `visit(tap, pixel)` for each pixel of the image under the window at (y, x).
  template <class Visit>
  void for_each_tap(Index y, Index x, const Visit& visit) const {
    const TapRange rows = rows_at(y);
    const TapRange columns = columns_at(x);
    for (Index row = rows.first; row < rows.end; ++row) {
      const Index line = (rows.origin + row * window.dilation.height) * width + columns.origin;
      for (Index column = columns.first; column < columns.end; ++column) {
        visit(row * window.kernel.width + column, line + column * window.dilation.width);
      }
    }
  }

  /// The same for every window of one image, as `visit(tap, pixel, output_pixel)`.
  template <class Visit>
  void for_all_taps(const Visit& visit) const {
    for (Index y = 0; y < out_height; ++y) {
      for (Index x = 0; x < out_width; ++x) {
        for_each_tap(y, x, [&](Index tap, Index pixel) { visit(tap, pixel, y * out_width + x); });
      }
    }
  }

  Window window;
  Index height, width, channels;
  Index padded_height, padded_width;
  Index out_height, out_width;
  Index taps;

 private:
  static TapRange on_image(Index origin, Index taps, Index dilation, Index extent) {
    const auto taps_within = [&](Index distance) {
      return std::clamp<Index>(dilation == 1 ? distance : (distance + dilation - 1) / dilation, 0,
                               taps);
    };
    return {taps_within(-origin), taps_within(extent - origin), origin};
  }
};

}  // namespace netkiln::kernels
