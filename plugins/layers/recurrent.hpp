#pragma once

#include <array>
#include <netkiln/projection.hpp>
#include <numeric>

#include "add_to_rows.hpp"

namespace netkiln {

/// One step of one sequence, as a cell sees it. Each pointer is to so many times `units` values.
struct RecurrentStep {
  Index units;
  /// What the step keeps. It starts with the input's part of the gates, and the cell's `backward`
  /// leaves there that part's gradient, and at `Cell::hidden_gates` the gradient of the state's.
  float* saved;
  /// The output of the step before, and in `backward` this one's gradient, which the cell replaces
  /// with what reaches the output before other than through the gates.
  float* hidden;
  /// What else a cell carries from step to step, or its gradient.
  float* memory;
};

/// What `lstm` and `gru` share. The inputs' part of every gate is one product over all steps. The
/// sequences then go through their steps side by side, the longest first, so that those that have
/// not ended are the first rows of one product with the state.
template <class Cell>
class RecurrentLayer : public SlicedLayer {
 public:
  Index units = 0;
  bool bidirectional = false;
  std::string output = "all";
  Choice<Initializer> weight_init{"fan_in_uniform"};
  Choice<Initializer> bias_init{"fan_in_uniform"};

  static void describe(Spec<RecurrentLayer>& spec) {
    using Self = RecurrentLayer;
    spec.summary(Cell::summary);
    spec.option("units", &Self::units, "The size of the state.")
        .required()
        .at_least(1)
        .at_most(1e6);
    spec.option("bidirectional", &Self::bidirectional,
                "Also reads each sequence from its end, for twice the channels.");
    spec.option("output", &Self::output,
                "Every step's state, or only the one in which each direction ends.")
        .one_of({"all", "last"});
    spec.option("weight_init", &Self::weight_init,
                "Initial values of the weights, with `units` as the fan-in.");
    spec.option("bias_init", &Self::bias_init, "Initial values of the biases.");
  }

  Sees sees() const override { return Sees::sequences; }
  Index output_length(Index length) const override { return gives_steps_ ? length : 0; }
  bool prepares_tiles() const override { return true; }

  Shape setup(LayerSetup& setup) override {
    steps_ = setup.sequence()[0];
    gives_steps_ = output == "all";
    directions_.clear();
    for (int number = 0; number < (bidirectional ? 2 : 1); ++number) {
      Direction way{number,
                    {setup.sequence()[1], gates(), 4 * number, 4 * number + 2},
                    {units, gates(), 4 * number + 1, 4 * number + 3}};
      const std::string ending = number == 0 ? "_l0" : "_l0_reverse";
      setup.parameters.push_back(
          {"weight_ih" + ending, {gates(), way.input.inputs}, weight_init, 0, units, gates()});
      setup.parameters.push_back(
          {"weight_hh" + ending, {gates(), units}, weight_init, 0, units, gates()});
      setup.parameters.push_back({"bias_ih" + ending, {gates()}, bias_init, 0, units, gates()});
      setup.parameters.push_back({"bias_hh" + ending, {gates()}, bias_init, 0, units, gates()});
      setup.flops += way.input.flops() + way.state.flops();
      if (setup.is_generating) {
        way.input.pack_in(setup);
      }
      way.state.pack_in(setup);
      way.input.round_in(setup);
      way.state.round_in(setup);
      way.returning = setup.packed;
      setup.packed += Panels{nullptr, gates(), units}.size();
      directions_.push_back(way);
    }
    // The spare line keeps one step's values from falling on the next one's in the cache.
    setup.saved_per_row = std::ssize(directions_) * saved_width() + 16;
    setup.scratch = side_by_side * (stride(gates()) + 2 * stride(units));
    setup.sequences_at_once = 8;
    setup.is_causal = !bidirectional && gives_steps_;
    setup.causal_remedy = bidirectional ? "remove 'bidirectional'" : "set 'output: all'";
    setup.kept = 2 * units;
    setup.backward_reads_output = false;
    setup.skips_unwanted_gradients = true;
    const Index channels = std::ssize(directions_) * units;
    return gives_steps_ ? Shape{steps_, channels} : Shape{channels};
  }

  Slicing slice(Index /*batch_rows*/, Index /*shard_rows*/) const override {
    Slicing slicing;
    for (const Direction& way : directions_) {
      std::ranges::copy(way.input.tiles(), std::back_inserter(slicing.tiles));
      std::ranges::copy(way.state.tiles(), std::back_inserter(slicing.tiles));
    }
    return slicing;
  }

  void pack(const Pass& pass) const override {
    for (const Direction& way : directions_) {
      way.input.pack(pass);
      way.state.pack(pass);
      if (pass.training && !way.state.is_int16(pass.precision)) {
        returning(pass, way).fill(way.state.weights(pass));
      }
    }
  }

  void forward_slice(const Pass& pass, Slice /*slice*/) const override {
    for (const Direction& way : directions_) {
      way.input.forward(pass, matrix(pass.input()), saved(pass, way), {0, gates()});
      for (Index first = 0; first < pass.sequences.count; first += side_by_side) {
        Walk(*this, pass, way, first).forward();
      }
    }
  }

  void backward_slice(const Pass& pass, Slice /*slice*/) const override {
    for (const Direction& way : directions_) {
      for (Index first = 0; first < pass.sequences.count; first += side_by_side) {
        Walk(*this, pass, way, first).backward();
      }
      if (!pass.input_gradient().empty()) {
        way.input.backward(pass, saved(pass, way).column_range(0, gates()),
                           matrix(pass.input_gradient()), {0, way.input.inputs}, way.number > 0);
      }
    }
  }

  void tile_gradient(const Pass& pass, const Tile& tile, std::span<float> gradient) const override {
    const Direction& way = directions_[tile.parameter / 4];
    const ConstMatrix own = saved(pass, way);
    if (tile.parameter % 2 == 0) {
      way.input.tile_gradient(pass, matrix(pass.input()), own, tile, gradient);
    } else {
      way.state.tile_gradient(pass, own.column_range(Cell::before * units, units),
                              own.column_range(Cell::hidden_gates * units, gates()), tile,
                              gradient);
    }
  }

  bool export_onnx(OnnxNode& node) const override;

 private:
  static constexpr Index side_by_side = 32;

  struct Direction {
    /// 1 reads from the end.
    int number;
    Projection input;
    Projection state;
    /// Where the state's weights are packed as the backward pass reads them.
    Index returning = 0;
  };

  class Walk;

  static Index stride(Index columns) { return (columns + 15) / 16 * 16 + 16; }
  Index gates() const { return std::ssize(Cell::onnx_order) * units; }
  Index saved_width() const { return (Cell::before + 1) * units; }
  Matrix saved(const Pass& pass, const Direction& way) const {
    return matrix(pass.saved).column_range(way.number * saved_width(), saved_width());
  }
  Panels returning(const Pass& pass, const Direction& way) const {
    return {&pass.packed[way.returning], gates(), units};
  }

  Index steps_ = 0;
  bool gives_steps_ = true;
  std::vector<Direction> directions_;
};

/// Some sequences on their way through their steps, in one direction.
template <class Cell>
class RecurrentLayer<Cell>::Walk {
 public:
  Walk(const RecurrentLayer& layer, const Pass& pass, const Direction& way, Index first)
      : layer_(layer),
        pass_(pass),
        way_(way),
        count_(std::min(side_by_side, pass.sequences.count - first)) {
    std::iota(order_.begin(), order_.end(), first);
    std::sort(order_.begin(), order_.begin() + count_, [&pass](Index a, Index b) {
      return pass.sequences.length(a) > pass.sequences.length(b);
    });
    std::fill_n(hidden_.data, 2 * count_ * hidden_.row_stride, 0.0F);
  }

  void forward() const {
    if (pass_.past > 0) {
      std::copy_n(&pass_.kept[0], units_, hidden_.data);
      std::copy_n(&pass_.kept[units_], units_, memory_.data);
    }
    for (Index time = 0; time < length(0); ++time) {
      const Index active = active_at(time);
      way_.state.forward(pass_, hidden_.row_range(0, active), gates_.row_range(0, active),
                         {0, gates_.columns});
      for (Index rank = 0; rank < active; ++rank) {
        const RecurrentStep step = step_at(rank, time);
        std::copy_n(step.hidden, units_, step.saved + Cell::before * units_);
        Cell::forward(step, gates_.row_range(rank, 1).data);
        if (const Index row = output_row(rank, time); row >= 0) {
          std::copy_n(step.hidden, units_, &pass_.output(row, way_.number * units_));
        }
      }
    }
    if (!pass_.kept.empty()) {
      std::copy_n(hidden_.data, units_, &pass_.kept[0]);
      std::copy_n(memory_.data, units_, &pass_.kept[units_]);
    }
  }

  void backward() const {
    for (Index time = length(0) - 1; time >= 0; --time) {
      const Index active = active_at(time);
      for (Index rank = 0; rank < active; ++rank) {
        const RecurrentStep step = step_at(rank, time);
        if (const Index row = output_row(rank, time); row >= 0) {
          add_to_rows(&pass_.output_gradient(row, way_.number * units_), 0,
                      hidden_.row_range(rank, 1));
        }
        Cell::backward(step);
        std::copy_n(step.saved + Cell::hidden_gates * units_, gates_.columns,
                    gates_.row_range(rank, 1).data);
      }
      if (time > 0) {
        add_through_state(gates_.row_range(0, active), hidden_.row_range(0, active));
      }
    }
  }

 private:
  void add_through_state(ConstMatrix gates, Matrix hidden) const {
    if (way_.state.is_int16(pass_.precision)) {
      way_.state.backward(pass_, gates, hidden, {0, units_}, true);
    } else {
      layer_.returning(pass_, way_).multiply(gates, 0, hidden, hidden);
    }
  }

  Index length(Index rank) const { return pass_.sequences.length(order_[rank]); }

  Index active_at(Index time) const {
    Index active = count_;
    while (length(active - 1) <= time) {
      --active;
    }
    return active;
  }

  Index row_at(Index rank, Index time) const {
    return pass_.sequences.start(order_[rank]) +
           (way_.number == 0 ? time : length(rank) - 1 - time);
  }

  /// -1 if that state is no output.
  Index output_row(Index rank, Index time) const {
    return layer_.gives_steps_ ? row_at(rank, time)
                               : (time + 1 == length(rank) ? order_[rank] : -1);
  }

  RecurrentStep step_at(Index rank, Index time) const {
    return {units_, saved_.row_range(row_at(rank, time), 1).data, hidden_.row_range(rank, 1).data,
            memory_.row_range(rank, 1).data};
  }

  Matrix room(Index part, Index columns) const {
    return {&pass_.scratch[part * count_ * stride(units_)], count_, columns, stride(columns)};
  }

  const RecurrentLayer& layer_;
  const Pass& pass_;
  const Direction& way_;
  Index count_;
  Index units_ = layer_.units;
  Matrix saved_ = layer_.saved(pass_, way_);
  Matrix hidden_ = room(0, units_);
  Matrix memory_ = room(1, units_);
  Matrix gates_ = room(2, layer_.gates());
  std::array<Index, side_by_side> order_;
};

template <class Cell>
bool RecurrentLayer<Cell>::export_onnx(OnnxNode& node) const {
  constexpr Index onnx_int32 = 6;
  const Index ways = std::ssize(directions_);
  std::vector<Index> order;
  for (Index at = 0; at < gates(); ++at) {
    order.push_back(Cell::onnx_order[at / units] * units + at % units);
  }
  const auto joined = [&](const std::vector<int>& parameters, const std::vector<Index>& extents) {
    std::vector<std::string> parts;
    for (const Direction& way : directions_) {
      for (const int parameter : parameters) {
        parts.push_back(
            node.add("Gather", {node.parameter(4 * way.number + parameter), node.integers(order)}));
      }
    }
    return node.reshaped(node.add("Concat", parts, {{"axis", Index{0}}}), extents);
  };
  std::vector operands{node.transposed(node.padded_with(node.input(), steps_, 0), {1, 0, 2}),
                       joined({0}, {ways, gates(), -1}), joined({1}, {ways, gates(), units}),
                       joined({2, 3}, {ways, -1})};
  if (!node.lengths().empty()) {
    operands.push_back(node.add("Cast", {node.lengths()}, {{"to", onnx_int32}}));
  }
  std::vector<OnnxAttribute> attributes = Cell::onnx_attributes();
  attributes.push_back({"hidden_size", units});
  attributes.push_back({"direction", std::string(bidirectional ? "bidirectional" : "forward")});
  const std::vector<std::string> states =
      node.add_several(Cell::onnx_type, operands, attributes, 2);
  gives_steps_ ? node.reshaped(node.transposed(states[0], {2, 0, 1, 3}), {-1, steps_, ways * units})
               : node.reshaped(node.transposed(states[1], {1, 0, 2}), {-1, ways * units});
  return true;
}

}  // namespace netkiln
