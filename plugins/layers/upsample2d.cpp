#include <algorithm>
#include <array>
#include <netkiln/layer.hpp>
#include <netkiln/vectorize.hpp>
#include <netkiln/window.hpp>

namespace netkiln {
namespace {

/// Widens the image's lines and then blends whole lines, so that most of the work is in long loops
/// however few the channels are.
struct Upsample2dLayer : Layer {
  /// An output line or pixel lies `share` of the way from one of the input's to the next.
  struct Blend {
    Index low;
    Index high;
    float share;
  };

  Pair factor{2, 2};
  std::string mode = "nearest";
  Shape input;
  std::vector<Blend> down;
  std::vector<Blend> across;

  static void describe(Spec<Upsample2dLayer>& spec) {
    spec.summary("Enlarges an image by a whole factor.");
    spec.option("factor", &Upsample2dLayer::factor, "One number, or [height, width].")
        .at_least(1)
        .at_most(Window::largest_extent);
    spec.option("mode", &Upsample2dLayer::mode,
                "Repeats each pixel, or interpolates as PyTorch does with align_corners=False.")
        .one_of({"nearest", "bilinear"});
  }

  std::vector<Blend> blends(Index extent, Index times) const {
    std::vector<Blend> all;
    for (Index at = 0; at < extent * times; ++at) {
      // In steps of half an output pixel, from the middle of the first input pixel.
      const Index halves =
          mode == "nearest" ? at / times * 2 * times : std::max<Index>(2 * at + 1 - times, 0);
      const Index low = halves / (2 * times);
      const Index rest = low + 1 < extent ? halves % (2 * times) : 0;
      all.push_back({low, rest > 0 ? low + 1 : low,
                     static_cast<float>(rest) / static_cast<float>(2 * times)});
    }
    return all;
  }

  Shape setup(LayerSetup& setup) override {
    input = setup.image();
    Shape output{Shape{input[0], factor.height}.size(), Shape{input[1], factor.width}.size(),
                 input[2]};
    if (output.size() > Window::largest_tensor) {
      throw InputError::in_option(
          "factor",
          "its output is " + output.text() + ", over the limit of 500 million values an image",
          "use a smaller factor");
    }
    down = blends(input[0], factor.height);
    across = blends(input[1], factor.width);
    setup.scratch = 2 * output[1] * output[2];
    setup.flops = 3.0 * static_cast<double>(output.size());
    setup.backward_reads_input = false;
    setup.backward_reads_output = false;
    return output;
  }

  /// Each run of `width` values of `to` is a blend of two of `from`.
  static void spread(std::span<const Blend> blends, Index width, const float* from, float* to) {
    for (const auto& [low, high, part] : blends) {
      const float* first = from + low * width;
      const float* second = from + high * width;
      const float share = part;
#pragma omp simd
      for (Index i = 0; i < width; ++i) {
        to[i] = (1 - share) * first[i] + share * second[i];
      }
      to += width;
    }
  }

  /// The transpose of `spread`. It adds to `to`.
  static void collect(std::span<const Blend> blends, Index width, const float* from, float* to) {
    const auto add = [&from, width](float weight, float* sums) {
#pragma omp simd
      for (Index i = 0; i < width; ++i) {
        sums[i] += weight * from[i];
      }
    };
    for (const auto& [low, high, share] : blends) {
      add(1 - share, to + low * width);
      if (high != low) {
        add(share, to + high * width);
      }
      from += width;
    }
  }

  /// Two widened lines, the even one first. No output line needs more, and they stay in the cache.
  Tensor wide_lines(const Pass& pass) const {
    return {pass.scratch.data(), 2, std::ssize(across) * input[2]};
  }

  static std::array<Blend, 1> among_two(const Blend& blend) {
    return {{{blend.low % 2, blend.high % 2, blend.share}}};
  }

  void forward(const Pass& pass) const override {
    vectorized([this, &pass, wide = wide_lines(pass), narrow = input[1] * input[2]] {
      for (Index row = 0; row < pass.rows; ++row) {
        for (Index y = 0, widened = 0; y < std::ssize(down); ++y) {
          for (; widened <= down[y].high; ++widened) {
            spread(across, input[2], &pass.input()(row, widened * narrow), &wide(widened % 2, 0));
          }
          spread(among_two(down[y]), wide.width, wide.data, &pass.output(row, y * wide.width));
        }
      }
    });
  }

  void backward(const Pass& pass) const override {
    std::ranges::fill(pass.scratch, 0.0F);
    vectorized([this, &pass, wide = wide_lines(pass), narrow = input[1] * input[2]] {
      for (Index row = 0; row < pass.rows; ++row) {
        for (Index line = 0, y = 0; line < input[0]; ++line) {
          for (; y < std::ssize(down) && down[y].low == line; ++y) {
            collect(among_two(down[y]), wide.width, &pass.output_gradient(row, y * wide.width),
                    wide.data);
          }
          float* gradient = &pass.input_gradient()(row, line * narrow);
          std::fill_n(gradient, narrow, 0.0F);
          collect(across, input[2], &wide(line % 2, 0), gradient);
          std::ranges::fill(wide.row(line % 2), 0.0F);
        }
      }
    });
  }

  bool export_onnx(OnnxNode& node) const override {
    const std::array scales{1.0F, 1.0F, static_cast<float>(factor.height),
                            static_cast<float>(factor.width)};
    node.add("Resize", {node.input(), "", node.constant({4}, scales)},
             {{"mode", std::string(mode == "nearest" ? "nearest" : "linear")}});
    return true;
  }
};

}  // namespace
}  // namespace netkiln

NETKILN_BUILTIN(layers_upsample2d, registry) {
  registry.add<netkiln::Upsample2dLayer>("upsample2d");
}
