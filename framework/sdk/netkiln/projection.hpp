#pragma once

#include <algorithm>
#include <netkiln/onnx.hpp>
#include <netkiln/panels.hpp>
#include <netkiln/rounded.hpp>
#include <netkiln/sliced_layer.hpp>

namespace netkiln {

/// `rows × weightᵀ + bias`, as a part of a layer that has a row for each step.
struct Projection {
  struct Columns {
    Index first;
    Index count;
  };

  Index inputs = 0;
  Index outputs = 0;
  /// Positions among the layer's parameters; -1 for no bias.
  int weight = 0;
  int bias = -1;
  /// Where the weights lie in Pass::packed, or -1.
  Index packed = -1;
  bool meets_lone_rows = false;
  /// The parameter is inputs × outputs, and not the usual outputs × inputs.
  bool has_inputs_first = false;
  /// Where the weights lie in Pass::rounded and in Pass::rounded_for_backward, or -1.
  Index rounded = -1;

  /// Slices start at multiples of 16, the widest vector, so that only the last has a remainder.
  static Columns columns_of(Index width, Slice slice) {
    const Index vectors = (width + 15) / 16;
    const auto edge = [&](int number) {
      return std::min(width, vectors * number / slice.count * 16);
    };
    return {edge(slice.number), edge(slice.number + 1) - edge(slice.number)};
  }

  /// An even count of slices of 64 columns or so: narrower ones slow matmul down.
  static int slice_count(Index width) {
    return static_cast<int>(std::clamp<Index>((width + 32) / 128, 1, 32)) * 2;
  }

  Index size() const { return Shape{inputs, outputs}.size(); }
  double flops() const { return 2 * static_cast<double>(inputs) * static_cast<double>(outputs); }

  /// As a layer's only parameters, `<prefix>weight` and `<prefix>bias`.
  void declare(LayerSetup& setup, const std::string& prefix, const Choice<Initializer>& weight_init,
               const Choice<Initializer>& bias_init) {
    setup.parameters.push_back(
        {prefix + "weight", {outputs, inputs}, weight_init, 0, inputs, outputs});
    if (bias >= 0) {
      setup.parameters.push_back({prefix + "bias", {outputs}, bias_init, 0, inputs, outputs});
    }
    setup.flops = flops();
    if (setup.is_generating) {
      pack_in(setup);
    }
  }

  /// For weights that meet few rows at a time, many times over.
  void pack_in(LayerSetup& setup) {
    meets_lone_rows = setup.is_generating;
    if (!setup.is_generating || !(setup.streams_weights || is_int16(setup.inference_precision))) {
      packed = setup.packed;
      setup.packed += Panels{nullptr, inputs, outputs}.size();
    }
  }

  /// Has `pack` round the weights for int16, where each matmul would otherwise do so again.
  void round_in(LayerSetup& setup) {
    if (is_int16(Precision::int16)) {
      meets_lone_rows =
          meets_lone_rows || (setup.is_generating && is_int16(setup.inference_precision));
      rounded = setup.rounded;
      setup.rounded += std::max(RoundedMatrix{nullptr, inputs, outputs}.size(),
                                RoundedMatrix{nullptr, outputs, inputs}.size());
    }
  }

  void pack(const Pass& pass) const {
    if (packed >= 0 && !is_int16(pass.precision)) {
      panels(pass).fill(weights(pass).transposed());
    }
    if (lies_in(pass.rounded)) {
      for_forward(pass).fill(weights(pass).transposed());
    }
    if (lies_in(pass.rounded_for_backward)) {
      for_backward(pass).fill(weights(pass));
    }
  }

  bool is_int16(Precision wanted) const {
    return precision_for(wanted, inputs, outputs) == Precision::int16;
  }

  /// One step reads each weight once, so threads help by each keeping a part in its own cache.
  int generating_slices() const {
    return !meets_lone_rows || size() < 16'384 || outputs < 64
               ? 0
               : 2 * static_cast<int>(
                         std::clamp<Index>(std::min(size() / 65'536, outputs / 128), 1, 8));
  }

  /// For rows that each have so many positions.
  Slicing slicing(Index batch_rows, Index shard_rows, Index positions) const {
    constexpr Index weights_in_cache = 65'536;
    constexpr Index rows_that_repay_reading = 64;
    const bool by_columns = shard_rows < batch_rows && size() > weights_in_cache &&
                            shard_rows * positions < rows_that_repay_reading;
    // A tile of few weights would be one long task, and each shard's own gradient of them is cheap.
    return {by_columns && outputs >= 64 ? slice_count(outputs) : generating_slices(),
            by_columns && inputs >= 64 ? slice_count(inputs) : 0,
            size() >= weights_in_cache / 8 ? tiles() : std::vector<Tile>()};
  }

  /// Outputs × inputs.
  ConstMatrix weights(const Pass& pass) const {
    return has_inputs_first ? matrix(pass.parameters[weight], inputs, outputs).transposed()
                            : matrix(pass.parameters[weight], outputs, inputs);
  }

  /// Sets these columns of the result. Slices share their work on `rows` if those have a stamp.
  void forward(const Pass& pass, ConstMatrix rows, Matrix result, Columns part) const {
    result = result.column_range(part.first, part.count);
    const std::span<const float> added =
        bias >= 0 ? pass.parameters[bias].subspan(part.first, part.count) : std::span<float>();
    const ConstMatrix start{added.data(), result.rows, part.count, 0};
    if (lies_in(pass.rounded)) {
      for_forward(pass).multiply(rows, part.first, result, start);
    } else if (packed >= 0 && !is_int16(pass.precision)) {
      panels(pass).multiply(rows, part.first, result, start);
    } else {
      matmul_bias(rows, weights(pass).row_range(part.first, part.count).transposed(), added, result,
                  precision_for(pass.precision, inputs, outputs));
    }
  }

  /// Sets these columns of the rows' gradient, or adds to them.
  void backward(const Pass& pass, ConstMatrix result_gradient, Matrix gradient, Columns part,
                bool adds = false) const {
    gradient = gradient.column_range(part.first, part.count);
    if (lies_in(pass.rounded_for_backward)) {
      for_backward(pass).multiply(result_gradient, part.first, gradient,
                                  adds ? gradient : ConstMatrix{});
    } else {
      (adds ? matmul_add : matmul)(result_gradient,
                                   weights(pass).column_range(part.first, part.count), gradient,
                                   precision_for(pass.precision, inputs, outputs));
    }
  }

  /// A tile is some whole rows of the weights, few enough to stay in the cache. Each reads all the
  /// inputs, so a wide layer's have twice a slice's rows.
  std::vector<Tile> tiles() const {
    const int count = std::max(outputs >= 32 ? slice_count(outputs / (outputs >= 512 ? 2 : 1)) : 1,
                               static_cast<int>(std::min(size() / 65'536, outputs / 64)));
    std::vector<Tile> all;
    for (int number = 0; number < count; ++number) {
      const Columns part = columns_of(outputs, {number, count});
      all.push_back({weight, part.first * inputs, part.count * inputs});
    }
    if (bias >= 0) {
      all.push_back({bias, 0, outputs});
    }
    return all;
  }

  void tile_gradient(const Pass& pass, ConstMatrix rows, ConstMatrix result_gradient,
                     const Tile& tile, std::span<float> gradient) const {
    if (tile.parameter == bias) {
      std::ranges::fill(gradient, 0);
      add_rows(result_gradient.column_range(tile.first, tile.count), gradient);
      return;
    }
    const ConstMatrix cut = has_inputs_first ? rows : result_gradient;
    ConstMatrix whole = has_inputs_first ? result_gradient : rows;
    whole.stamp = pass.stamp;
    const Index count = tile.count / whole.columns;
    matmul(cut.column_range(tile.first / whole.columns, count).transposed(), whole,
           matrix(gradient, count, whole.columns),
           gradient_precision_for(pass.precision, inputs, outputs, rows.rows));
  }

  std::string export_onnx(OnnxNode& node, const std::string& rows) const {
    const std::string product =
        node.add("MatMul", {rows, node.transposed(node.parameter(weight), {1, 0})});
    return bias >= 0 ? node.add("Add", {product, node.parameter(bias)}) : product;
  }

 private:
  Panels panels(const Pass& pass) const {
    return {&pass.packed[packed], inputs, outputs, meets_lone_rows};
  }
  bool lies_in(std::span<float> room) const { return rounded >= 0 && !room.empty(); }
  RoundedMatrix for_forward(const Pass& pass) const {
    return {&pass.rounded[rounded], inputs, outputs};
  }
  RoundedMatrix for_backward(const Pass& pass) const {
    return {&pass.rounded_for_backward[rounded], outputs, inputs};
  }
};

}  // namespace netkiln
