#include <netkiln/rounded.hpp>

#include "kernels/convolutions/weights.hpp"
#include "kernels/record.hpp"

// An image is cut into tiles, each of which reads a square of 6×6 pixels. At each of the 36 points
// of Winograd's domain, a block of tiles makes one product with the weights: 36 multiplications for
// a tile and a pair of channels, in place of 144 with a 3×3 kernel or 100 with a 5×5 one.

namespace netkiln::kernels {
namespace {

constexpr int square_side = 6;
constexpr Index point_count = square_side * square_side;

thread_local Staging tile_input_staging;
thread_local Staging tile_output_staging;
thread_local Staging tile_sums_staging;
thread_local Staging tap_staging;
thread_local Staging unrounded_planes_staging;
/// Nothing writes to it.
thread_local Staging zeros_staging;

/// A matrix at each point.
template <class T>
struct Planes {
  MatrixView<T> first;
  Index stride;

  /// With room for `widest` columns.
  Planes(T* data, Index rows, Index columns, Index widest = 0)
      : first{data, rows, columns, roomy_stride(columns)},
        stride(std::max(floats(rows, columns), floats(rows, widest)) / point_count) {}
  /// With a spare plane before the first.
  Planes(Staging& staging, Index rows, Index columns, Index widest = 0)
      : Planes(nullptr, rows, columns, widest) {
    first.data = staging.room_for((point_count + 1) * stride) + stride;
  }

  /// An odd number of cache lines apart, the planes fall into different sets.
  static Index floats(Index rows, Index columns) {
    return point_count * (rows * roomy_stride(columns) | floats_per_line);
  }
  MatrixView<T> at(Index point) const {
    return {first.data + point * stride, first.rows, first.columns, first.row_stride};
  }
  template <class U = T>
  Points<U> row(Index number) const {
    return {first.data + number * first.row_stride, stride};
  }
};

/// Memory that the next transforms will touch, to be fetched while the multipliers are busy.
using Upcoming = std::array<std::span<const float>, 2>;

/// The product at each point. Planes have room for whole vectors, so they serve as panels.
template <class Left>
void multiply_planes(const Left& left_at, Planes<const float> right, Planes<float> result,
                     Upcoming upcoming) {
  // Larger planes do not stay in the cache from one block of tiles to the next.
  const bool fetches_planes = right.stride > 2500;
  constexpr Index half = point_count / 2;
  for (Index point = 0; point < point_count; ++point) {
    const std::span<const float> values = upcoming[point / half];
    const Index share = std::ssize(values) / half;
    Lookahead next(fetches_planes ? right.at((point + 1) % point_count)
                                  : ConstMatrix{values.data() + point % half * share,
                                                share > 0 ? 1 : 0, share, share});
    unit().dense({left_at(point), right.at(point), result.at(point)}, one_stretch, next);
  }
}

struct ImageSize {
  Index height, width, channels;
};

/// A convolution from one image to another. That of the gradients is one too, with flipped weights.
struct Tiling {
  ImageSize from;
  ImageSize to;
  Pair padding;
  int taps;
  /// The matmuls with the weights are in int16. Each tile has its own scale at each point.
  bool is_rounded;
  int tile = square_side + 1 - taps;
  Index across = divide_up(to.width, tile);
  Index per_image = across * divide_up(to.height, tile);

  static Tiling forward(const Convolution& convolution) {
    const Geometry image(convolution.input, convolution.window);
    return {{image.height, image.width, image.channels},
            {image.out_height, image.out_width, convolution.filters},
            image.window.before,
            static_cast<int>(image.window.kernel.width),
            // The transforms of a 5×5 kernel would magnify the rounding more.
            image.window.kernel.width == 3 &&
                precision_for(convolution.precision, image.channels, convolution.filters) ==
                    Precision::int16};
  }
  Tiling backward() const {
    return {to, from, {taps - 1 - padding.height, taps - 1 - padding.width}, taps, is_rounded};
  }

  const WinogradTransforms& transforms() const {
    return taps == 3 ? unit().winograd_3x3 : unit().winograd_5x5;
  }
  const float* zeros() const {
    return zeros_staging.room_for(square_side * std::max(from.channels, to.channels));
  }

  /// Calls `visit(number, square)` for `count` tiles from `first` on, each moved by `shift`.
  template <class T, class Visit>
  void for_each_square(Rows<T> images, ImageSize size, Pair shift, Index first, Index count,
                       const Visit& visit) const {
    Index image = first / per_image;
    Index y = first % per_image / across * tile;
    Index x = first % across * tile;
    const auto within = [](Index distance) {
      return static_cast<int>(std::clamp<Index>(distance, 0, square_side));
    };
    for (Index number = 0; number < count; ++number) {
      const Index top = y - shift.height;
      const Index left = x - shift.width;
      const Index pixel = std::max<Index>(top, 0) * size.width + std::max<Index>(left, 0);
      visit(number, Square<T>{&images(image, pixel * size.channels), size.width * size.channels,
                              size.channels, size.channels, within(-top), within(size.height - top),
                              within(-left), within(size.width - left)});
      x = x + tile < to.width ? x + tile : 0;
      if (x == 0 && (y += tile) >= to.height) {
        y = 0;
        ++image;
      }
    }
  }

  Planes<float> transform_inputs(ConstTensor images, Index first, Index count,
                                 Index widest = 0) const {
    const Planes<float> planes(tile_input_staging, count, from.channels, widest);
    for_each_square(
        images, from, padding, first, count,
        [&, transform = transforms().input, blank = zeros()](Index number, const auto& square) {
          transform(square, blank, planes.row(number));
        });
    return planes;
  }

  /// Roughly the part of `images` that belongs to these tiles.
  std::span<const float> part_of(ConstTensor images, Index first, Index count) const {
    const auto edge = [&](Index tiles) {
      return std::min(tiles * images.width / per_image, images.size());
    };
    return {images.data + edge(first), images.data + edge(first + count)};
  }

  /// Even blocks whose planes about fill a small second-level cache, or else repay reading the
  /// weights.
  static Index block_of(Index tiles, Index channels, Index least = 36) {
    const Index most = std::clamp<Index>(2304 / channels, least, 96);
    return round_up(divide_up(tiles, std::max<Index>((tiles + most / 2) / most, 1)), 2);
  }
};

/// The rounded weights of each point follow those of the one before, in less room than floats take.
void multiply_rounded_planes(const Planes<float>& inputs, const float* packed,
                             const Planes<float>& outputs) {
  RoundedMatrix weights{const_cast<float*>(packed), inputs.first.columns, outputs.first.columns};
  const Index size = weights.size();
  for (Index point = 0; point < point_count; ++point, weights.data += size) {
    weights.multiply(inputs.at(point), 0, outputs.at(point));
  }
}

void convolve_tiles(const Tiling& tiling, ConstTensor input, const float* packed, const float* bias,
                    Tensor output) {
  note("netkiln:winograd");
  const Planes<const float> weights(packed, tiling.from.channels, tiling.to.channels);
  const Index tiles = input.rows * tiling.per_image;
  const Index block = Tiling::block_of(tiles, std::max(tiling.from.channels, tiling.to.channels));
  for (Index first = 0; first < tiles; first += block) {
    const Index count = std::min(block, tiles - first);
    const Planes<float> inputs = tiling.transform_inputs(input, first, count, tiling.to.channels);
    // Each product overwrites the inputs of the one before, which are still in the cache.
    const Planes<float> outputs(inputs.at(-1).data, count, tiling.to.channels,
                                tiling.from.channels);
    if (tiling.is_rounded) {
      multiply_rounded_planes(inputs, packed, outputs);
    } else {
      multiply_planes(
          [&](Index point) { return inputs.at(point); }, weights, outputs,
          {tiling.part_of(output, first, count), tiling.part_of(input, first + count, count)});
    }
    tiling.for_each_square(
        output, tiling.to, {}, first, count,
        [&, transform = tiling.transforms().output](Index number, const auto& square) {
          transform(outputs.row<const float>(number), bias, square);
        });
  }
}

/// `corner` is the first tap for each source channel, and `tap_stride` leads to the next.
void pack_tiles(const Tiling& tiling, ConstMatrix corner, Index tap_stride, float* packed) {
  const Planes<float> planes =
      tiling.is_rounded ? Planes<float>(unrounded_planes_staging, corner.rows, corner.columns)
                        : Planes<float>(packed, corner.rows, corner.columns);
  for (Index row = 0; row < corner.rows; ++row) {
    tiling.transforms().weights({corner.data + row * corner.row_stride, tiling.taps * tap_stride,
                                 tap_stride, corner.columns, 0, tiling.taps, 0, tiling.taps},
                                nullptr, planes.row(row));
  }
  if (tiling.is_rounded) {
    RoundedMatrix rounded{packed, corner.rows, corner.columns};
    const Index size = rounded.size();
    for (Index point = 0; point < point_count; ++point, rounded.data += size) {
      rounded.fill(planes.at(point));
    }
  }
}

void pack_for_tiles(const Convolution& convolution, const float* weights, float* packed) {
  const WeightColumns columns(convolution, weights);
  pack_tiles(Tiling::forward(convolution), columns.at_tap(0),
             columns.at_tap(1).data - columns.at_tap(0).data, packed);
}

void pack_for_tile_gradients(const Convolution& convolution, const float* weights, float* packed) {
  const Tiling tiling = Tiling::forward(convolution);
  const Index taps = tiling.taps * tiling.taps;
  const Index channels = tiling.from.channels;
  const Matrix turned = tap_staging.matrix(convolution.filters * taps, channels);
  for (Index filter = 0; filter < convolution.filters; ++filter) {
    unit().copy(ConstMatrix{weights + filter * channels * taps, channels, taps, taps}.transposed(),
                turned.row_range(filter * taps, taps));
  }
  pack_tiles(tiling,
             {turned.data + (taps - 1) * turned.row_stride, convolution.filters, channels,
              taps * turned.row_stride},
             -turned.row_stride, packed);
}

void winograd_weight_gradient(const Convolution& convolution, ConstTensor input,
                              ConstTensor output_gradient, float* weight_gradient) {
  note("netkiln:winograd");
  const Tiling tiling = Tiling::forward(convolution);
  const WeightColumns columns(convolution);
  const Matrix corner = columns.at_tap(0);
  const Index tap_stride = columns.at_tap(1).data - corner.data;
  const Index tiles = input.rows * tiling.per_image;
  // Each block's sum is added to the rest, so this size is a part of the bits.
  const Index block = Tiling::block_of(tiles, tiling.from.channels + tiling.to.channels,
                                       convolution.images > 1 ? 96 : 36);
  constexpr Index channels_at_once = 24;
  for (Index first = 0; first < tiles; first += block) {
    const Index count = std::min(block, tiles - first);
    const Planes<float> inputs = tiling.transform_inputs(input, first, count);
    const Planes<float> gradients(tile_output_staging, count, corner.columns);
    tiling.for_each_square(
        output_gradient, tiling.to, {}, first, count,
        [&, transform = tiling.transforms().output_gradient, blank = tiling.zeros()](
            Index number, const auto& square) { transform(square, blank, gradients.row(number)); });
    for (Index top = 0; top < corner.rows;) {
      const Index channels =
          corner.rows - top < 2 * channels_at_once ? corner.rows - top : channels_at_once;
      const Planes<float> sums(tile_sums_staging, channels, corner.columns);
      multiply_planes(
          [&](Index point) { return inputs.at(point).column_range(top, channels).transposed(); },
          {gradients.first.data, count, corner.columns}, sums,
          {tiling.part_of(input, first + count, count),
           tiling.part_of(output_gradient, first + count, count)});
      for (Index row = 0; row < channels; ++row, ++top) {
        tiling.transforms().weight_gradient(sums.row<const float>(row), nullptr,
                                            {corner.data + top * corner.row_stride,
                                             tiling.taps * tap_stride, tap_stride, corner.columns});
      }
    }
  }
  columns.add_to(weight_gradient);
}

}  // namespace

bool repays_winograd(const Convolution& convolution) {
  const Window& window = convolution.window;
  const Index taps = window.kernel.width;
  const Index channels = convolution.input.last();
  if (window.kernel.height != taps || (taps != 3 && taps != 5) || convolution.groups > 1 ||
      window.stride != Pair{1, 1} || window.dilation != Pair{1, 1} ||
      std::max({window.before.height, window.before.width, window.after.height,
                window.after.width}) >= taps ||
      std::min(channels, convolution.filters) < floats_per_line) {
    return false;
  }
  // Tiles that reach beyond a small image waste the gain, and few tiles cannot repay reading
  // weights that have grown fourfold.
  constexpr Index most_pairs_for_a_tile = 16'384;
  const Tiling tiling = Tiling::forward(convolution);
  return 2 * tiling.per_image * point_count <= tiling.to.height * tiling.to.width * taps * taps &&
         channels * convolution.filters <=
             most_pairs_for_a_tile * tiling.per_image * convolution.images;
}

const ForwardMethod winograd_forward{
    [](const Convolution& convolution) {
      return Planes<float>::floats(convolution.input.last(), convolution.filters);
    },
    pack_for_tiles,
    [](const Convolution& convolution, ConstTensor input, const float* packed, const float* bias,
       Tensor output) {
      convolve_tiles(Tiling::forward(convolution), input, packed, bias, output);
    }};

const BackwardMethod winograd_backward{
    [](const Convolution& convolution) {
      return Planes<float>::floats(convolution.filters, convolution.input.last());
    },
    pack_for_tile_gradients,
    [](const Convolution& convolution, ConstTensor output_gradient, const float* packed,
       Tensor input_gradient) {
      convolve_tiles(Tiling::forward(convolution).backward(), output_gradient, packed, nullptr,
                     input_gradient);
    },
    winograd_weight_gradient};

}  // namespace netkiln::kernels
