#include "kernels/lanes/lanes.hpp"

// oneDNN 2.6's max pooling is more than ten times slower on AMD's CPUs, and turns NaN into a
// number.

HWY_BEFORE_NAMESPACE();
namespace netkiln::kernels::NETKILN_UNIT {
namespace {

using Pixels = hn::RebindToSigned<Floats>;

/// The pixels of the image that one window covers.
struct Covered {
  Index first;
  Index rows;
  Index columns;
};

/// Calls `Step::apply` for each window, and in it for each vector of channels.
template <class Step, class... Arrays>
HWY_INLINE void for_each_window(const Geometry& sliding, Arrays... arrays) {
  const Geometry image = sliding;
  Index out = 0;
  for (Index y = 0; y < image.out_height; ++y) {
    const TapRange rows = image.rows_at(y);
    for (Index x = 0; x < image.out_width; ++x, out += image.channels) {
      const TapRange columns = image.columns_at(x);
      const Covered window{
          (rows.origin + rows.first) * image.width + columns.origin + columns.first,
          rows.end - rows.first, columns.end - columns.first};
      Index channel = 0;
      for (; channel + lanes <= image.channels; channel += lanes) {
        Step::apply(image, window, channel, out + channel, lanes, arrays...);
      }
      if (channel < image.channels) {
        Step::apply(image, window, channel, out + channel, image.channels - channel, arrays...);
      }
    }
  }
}

HWY_INLINE Vector load_some(const float* from, Index count) {
  return count == lanes ? load(from) : load_first(from, count);
}

HWY_INLINE void store_some(Vector values, float* to, Index count) {
  count == lanes ? store(values, to) : store_first(values, to, count);
}

HWY_INLINE Vector mark_of(Index pixel) {
  return hn::BitCast(floats, hn::Set(Pixels(), static_cast<std::int32_t>(pixel)));
}

struct FindWinners {
  static HWY_INLINE void apply(const Geometry& image, Covered window, Index channel, Index out,
                               Index count, const float* input, float* output, float* winners) {
    Vector best = splat(-INFINITY);
    Vector winner = mark_of(window.first);
    for (Index line = window.first; window.rows > 0; --window.rows, line += image.width) {
      for (Index pixel = line; pixel < line + window.columns; ++pixel) {
        const Vector values = load_some(input + pixel * image.channels + channel, count);
        const auto wins = hn::Or(hn::Gt(values, best), hn::Not(hn::Eq(values, values)));
        best = hn::IfThenElse(wins, values, best);
        winner = hn::IfThenElse(wins, mark_of(pixel), winner);
      }
    }
    store_some(best, output + out, count);
    store_some(winner, winners + out, count);
  }
};

template <bool adds>
struct RouteGradients {
  static HWY_INLINE void apply(const Geometry& image, Covered window, Index channel, Index out,
                               Index count, const float* output, const float* winners,
                               float* input) {
    const Vector gradient = load_some(output + out, count);
    const auto winner = hn::BitCast(Pixels(), load_some(winners + out, count));
    for (Index line = window.first; window.rows > 0; --window.rows, line += image.width) {
      for (Index pixel = line; pixel < line + window.columns; ++pixel) {
        const auto won = hn::Eq(winner, hn::BitCast(Pixels(), mark_of(pixel)));
        const Vector share = hn::IfThenElseZero(hn::RebindMask(floats, won), gradient);
        float* to = input + pixel * image.channels + channel;
        store_some(adds ? hn::Add(load_some(to, count), share) : share, to, count);
      }
    }
  }
};

void max_pool(const Geometry& image, const float* input, float* output, float* winners) {
  for_each_window<FindWinners>(image, input, output, winners);
}

void max_pool_backward(const Geometry& image, const float* output, const float* winners,
                       float* input) {
  const Window& window = image.window;
  const bool covers_once = window.kernel == window.stride &&
                           image.out_height * window.stride.height == image.padded_height &&
                           image.out_width * window.stride.width == image.padded_width;
  if (covers_once) {
    for_each_window<RouteGradients<false>>(image, output, winners, input);
  } else {
    std::fill_n(input, image.height * image.width * image.channels, 0.0F);
    for_each_window<RouteGradients<true>>(image, output, winners, input);
  }
}

}  // namespace

void add_max_pooling(Unit& unit) {
  unit.max_pool = max_pool;
  unit.max_pool_backward = max_pool_backward;
}

}  // namespace netkiln::kernels::NETKILN_UNIT
HWY_AFTER_NAMESPACE();
