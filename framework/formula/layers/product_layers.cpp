#include <algorithm>
#include <netkiln/layout.hpp>
#include <netkiln/projection.hpp>

#include "formula/layers/derived_layer.hpp"
#include "formula/program/axis_loops.hpp"

namespace netkiln::formula {
namespace {

/// The last axis of its first input times a matrix in its one parameter.
class WeightedLayer : public DerivedLayer<SlicedLayer> {
 public:
  WeightedLayer(std::unique_ptr<const Region> own, const Fusion& fusion)
      : DerivedLayer(std::move(own)),
        inputs_(region().input_shapes[0].back().fixed()),
        outputs_(region().output_shape.back().fixed()),
        positions_(region().size_of(region().results[0]) / outputs_),
        has_inputs_first_(fusion.has_inputs_first) {}

  Shape setup(LayerSetup& setup) override {
    setup.is_causal = true;
    setup.kept = 0;
    return declare(setup, 2 * static_cast<double>(positions_) * static_cast<double>(size()));
  }

  bool looks_ahead(const std::vector<bool>& /*carries*/) const override {
    return region().output_shape.size() < 3;
  }

 protected:
  Index size() const { return inputs_ * outputs_; }

  Index inputs_;
  Index outputs_;
  /// In a row at its longest.
  Index positions_;
  bool has_inputs_first_;
};

class ProjectionLayer final : public WeightedLayer {
 public:
  using WeightedLayer::WeightedLayer;

  Shape setup(LayerSetup& setup) override {
    projection_.round_in(setup);
    setup.maps_positions = true;
    return WeightedLayer::setup(setup);
  }

  Slicing slice(Index batch_rows, Index shard_rows) const override {
    const Index steps = has_uneven_input() ? region().output_shape[1].at(region().graph.most) : 1;
    Slicing slicing = projection_.slicing(batch_rows, shard_rows, positions_ / steps);
    if (!slicing.tiles.empty()) {
      // Tiles are whole entries of the parameter's first axis, whatever matrix it is seen as.
      const Index entries = region().parameters[0].shape[0];
      slicing.tiles = Projection{size() / entries, entries}.tiles();
    }
    return slicing;
  }

  void pack(const Pass& pass) const override { projection_.pack(pass); }

  void forward_slice(const Pass& pass, Slice slice) const override {
    projection_.forward(pass, matrix(with_width(pass.input(), inputs_), pass.stamp),
                        matrix(with_width(pass.output, outputs_)),
                        Projection::columns_of(outputs_, slice));
  }

  void backward_slice(const Pass& pass, Slice slice) const override {
    projection_.backward(pass, matrix(with_width(pass.output_gradient, outputs_), pass.stamp),
                         matrix(with_width(pass.input_gradient(), inputs_)),
                         Projection::columns_of(inputs_, slice));
  }

  void tile_gradient(const Pass& pass, const Tile& tile, std::span<float> gradient) const override {
    projection_.tile_gradient(pass, matrix(with_width(pass.input(), inputs_)),
                              matrix(with_width(pass.output_gradient, outputs_)), tile, gradient);
  }

 private:
  Projection projection_{
      .inputs = inputs_, .outputs = outputs_, .has_inputs_first = has_inputs_first_};
};

/// Takes each row to the matrix at its index. A slice is some of the matrices with all the batch's
/// rows that chose them, so each matrix is read once.
class RoutingLayer final : public WeightedLayer {
 public:
  using WeightedLayer::WeightedLayer;

  Shape setup(LayerSetup& setup) override {
    setup.scratch = Shape{rows_at_once, inputs_ + outputs_}.size();
    return WeightedLayer::setup(setup);
  }

  Slicing slice(Index batch_rows, Index shard_rows) const override {
    const int count = static_cast<int>(std::min<Index>(choices(), most_slices));
    const int slices = shard_rows < batch_rows ? count : 0;
    Slicing slicing{slices, slices};
    for (int number = 0; number < count; ++number) {
      const auto [first, end] = choices_of({number, count});
      slicing.tiles.push_back({0, first * size(), (end - first) * size()});
    }
    return slicing;
  }

  void forward_slice(const Pass& pass, Slice slice) const override {
    multiply(pass, slice, with_width(pass.input(), inputs_), with_width(pass.output, outputs_),
             false);
  }

  void backward_slice(const Pass& pass, Slice slice) const override {
    if (slice.number == 0 && !pass.input_gradient(1).empty()) {
      std::fill_n(pass.input_gradient(1).data, pass.input(1).size(), 0.0F);
    }
    if (!pass.input_gradient().empty()) {
      multiply(pass, slice, with_width(pass.output_gradient, outputs_),
               with_width(pass.input_gradient(), inputs_), true);
    }
  }

  void tile_gradient(const Pass& pass, const Tile& tile, std::span<float> gradient) const override {
    const Tensor rows{pass.scratch.data(), rows_at_once, inputs_};
    const Tensor slopes{rows.data + rows.size(), rows_at_once, outputs_};
    for (Index done = 0; done < tile.count; done += size()) {
      const std::span<float> own = gradient.subspan(done, size());
      bool is_first = true;
      for_choosers(pass, (tile.first + done) / size(), [&](std::span<const Index> chosen) {
        add_gradient(gather(with_width(pass.input(), inputs_), chosen, rows),
                     gather(with_width(pass.output_gradient, outputs_), chosen, slopes), own,
                     pass.precision, std::exchange(is_first, false));
      });
      std::fill_n(own.begin(), is_first ? size() : 0, 0.0F);
    }
  }

 private:
  static constexpr Index rows_at_once = 192;
  static constexpr Index most_slices = 64;

  Index choices() const { return region().parameters[0].shape[0]; }
  std::pair<Index, Index> choices_of(Slice slice) const {
    return {choices() * slice.number / slice.count, choices() * (slice.number + 1) / slice.count};
  }

  /// Inputs × outputs.
  ConstMatrix weights(const Pass& pass, Index choice) const {
    const std::span<const float> all = pass.parameters[0].subspan(choice * size(), size());
    return has_inputs_first_ ? matrix(all, inputs_, outputs_)
                             : matrix(all, outputs_, inputs_).transposed();
  }

  /// To that of one matrix, as it is stored.
  void add_gradient(ConstMatrix rows, ConstMatrix result_gradient, std::span<float> gradient,
                    Precision wanted, bool is_first) const {
    const ConstMatrix left = has_inputs_first_ ? rows : result_gradient;
    const ConstMatrix right = has_inputs_first_ ? result_gradient : rows;
    (is_first ? matmul : matmul_add)(left.transposed(), right,
                                     matrix(gradient, left.columns, right.columns),
                                     gradient_precision_for(wanted, inputs_, outputs_, rows.rows));
  }

  /// Calls `use` with the rows that chose this matrix, some at a time and in their order.
  template <class Use>
  void for_choosers(const Pass& pass, Index choice, const Use& use) const {
    std::array<Index, rows_at_once> chosen{};
    std::size_t count = 0;
    const std::span<const float> indices = pass.input(1).all();
    for (std::size_t row = 0; row < indices.size(); ++row) {
      chosen[count] = static_cast<Index>(row);
      count += position_among(indices[row], choices()) == choice ? 1 : 0;
      if (count == chosen.size() || (count > 0 && row + 1 == indices.size())) {
        use(std::span<const Index>(chosen).first(std::exchange(count, 0)));
      }
    }
  }

  static ConstMatrix gather(ConstTensor from, std::span<const Index> chosen, Tensor room) {
    for (Index i = 0; i < std::ssize(chosen); ++i) {
      std::ranges::copy(from.row(chosen[i]), room.row(i).begin());
    }
    return matrix(room.slice(0, std::ssize(chosen)));
  }

  void multiply(const Pass& pass, Slice slice, ConstTensor from, Tensor to,
                bool is_backward) const {
    const Tensor rows{pass.scratch.data(), rows_at_once, from.width};
    const Tensor results{rows.data + rows.size(), rows_at_once, to.width};
    for (auto [choice, end] = choices_of(slice); choice < end; ++choice) {
      const ConstMatrix own = weights(pass, choice);
      for_choosers(pass, choice, [&](std::span<const Index> chosen) {
        matmul(gather(from, chosen, rows), is_backward ? own.transposed() : own,
               matrix(results.slice(0, std::ssize(chosen))),
               precision_for(pass.precision, inputs_, outputs_));
        for (Index i = 0; i < std::ssize(chosen); ++i) {
          std::ranges::copy(results.row(i), to.row(chosen[i]).begin());
        }
      });
    }
  }
};

}  // namespace

std::unique_ptr<Layer> make_product_layer(std::unique_ptr<const Region> region,
                                          const Fusion& fusion) {
  if (fusion.kind == Fusion::Kind::route) {
    return std::make_unique<RoutingLayer>(std::move(region), fusion);
  }
  return std::make_unique<ProjectionLayer>(std::move(region), fusion);
}

}  // namespace netkiln::formula
