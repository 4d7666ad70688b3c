#include <algorithm>
#include <numeric>

#include "formula/graph/elementwise.hpp"
#include "formula/layers/derived_layer.hpp"
#include "formula/layers/passes.hpp"

namespace netkiln::formula {
namespace {

bool stays_apart(const Region& region, const std::map<int, AxisTrace>& traces, int axis) {
  const AxisTrace& result = traces.at(region.results[0]);
  return result.is_apart() && result.axis == axis &&
         std::ranges::none_of(traces, [](const auto& entry) { return entry.second.is_mixed(); });
}

/// The traces of its first input's second axis, if it treats each position there by itself.
std::map<int, AxisTrace> separate_steps(const Region& region) {
  const Extent& steps = region.input_shapes[0][1];
  const auto has_steps = [&steps](const Extents& shape) { return shape[1] == steps; };
  if (steps == 1 || !std::ranges::all_of(region.input_shapes, has_steps) ||
      !has_steps(region.output_shape)) {
    return {};
  }
  std::map<int, AxisTrace> traces = trace_axis(region.graph, region.order(), 1, steps);
  return stays_apart(region, traces, 1) && traces[region.results[0]].stride == 1
             ? traces
             : std::map<int, AxisTrace>();
}

/// It only moves, adds and scales values, so its gradients do not depend on them.
bool is_affine(const Region& region) {
  const Graph& graph = region.graph;
  const auto is_constant = [&](int id) { return graph[graph.base_of(id)].code == Code::constant; };
  return std::ranges::all_of(region.order(), [&](int id) {
    const Op& op = graph[id];
    if (op.code != Code::elementwise) {
      return op.operands.empty() || op.is_view() || op.code == Code::slice ||
             op.code == Code::concat || op.code == Code::sum;
    }
    const std::string_view name = elementwise_at(op.number).name;
    return name == "add" || name == "sub" ||
           (name == "mul" && std::ranges::any_of(op.operands, is_constant));
  });
}

template <class T>
T* advanced(T* values, Index floats) {
  return values == nullptr ? nullptr : values + floats;
}

/// Points a call at the same units of all its tensors, which have `widths` floats in each: the
/// inputs, and then the output.
void point_at(Passes::Call& call, const Pass& pass, Index first, const std::vector<Index>& widths) {
  for (Index i = 0; i < std::ssize(pass.inputs); ++i) {
    float* gradient = pass.input_gradients.empty() ? nullptr : pass.input_gradients[i].data;
    call.set_input(i, pass.inputs[i].data + first * widths[i],
                   advanced(gradient, first * widths[i]));
  }
  call.set_result(0, advanced(pass.output.data, first * widths.back()),
                  advanced(pass.output_gradient.data, first * widths.back()));
}

/// Each row by itself. It takes some steps at a time where those are apart too, and otherwise some
/// rows, or one uneven sequence.
class RowwiseLayer final : public DerivedLayer<Layer> {
 public:
  RowwiseLayer(std::unique_ptr<const Region> own, std::map<int, AxisTrace> steps)
      : DerivedLayer(std::move(own)),
        by_steps_(!steps.empty()),
        count_(by_steps_ ? region().input_shapes[0][1] : 1),
        passes_(region(), std::move(steps), count_),
        block_(passes_.units_in_block(count_.at(region().graph.most))) {
    std::vector<Extents> shapes = region().input_shapes;
    shapes.push_back(region().output_shape);
    for (const Extents& shape : shapes) {
      widths_.push_back(width_of(shape) / (count_.is_fixed() ? count_.fixed() : 1));
      by_sequences_ = by_sequences_ || (is_uneven(shape) && !by_steps_);
    }
  }

  Shape setup(LayerSetup& setup) override {
    const Graph& graph = region().graph;
    const Op& result = graph[region().results[0]];
    setup.is_view =
        result.code == Code::reshape && result.operands[0] == region().inputs[0] &&
        (!has_uneven_input() || region().output_shape[1] == region().input_shapes[0][1]);
    setup.backward_reads_input = !is_affine(region());
    if (setup.is_generating) {
      prepare_to_generate(setup);
    }
    return declare(setup, passes_.flops());
  }

  bool looks_ahead(const std::vector<bool>& carries) const override {
    return !by_steps_ && Derived::looks_ahead(carries);
  }

  double working_floats(Index /*batch_rows*/, bool training) const override {
    Sizes sizes{region().graph.most, training, by_steps_ ? block_ : 0, count_};
    sizes.unknowns[0] = by_steps_ || by_sequences_ ? 1 : block_;
    return passes_.room(sizes);
  }

  void forward(const Pass& pass) const override {
    Passes::Call call(passes_, pass, false);
    if (pass.kept.empty()) {
      run(call, pass);
    } else {
      go_on(call, pass);
    }
  }

  void backward(const Pass& pass) const override {
    Passes::Call call(passes_, pass, true, pass.parameter_gradients);
    run(call, pass);
    call.finish();
  }

 private:
  void run(Passes::Call& call, const Pass& pass) const {
    std::vector<Index> unknowns = region().graph.most;
    if (by_sequences_) {
      for (Index row = 0; row < pass.sequences.count; ++row) {
        point_at_sequence(call, pass, row, unknowns);
        call.run(unknowns, 0, pass.sequences.first + row);
      }
      return;
    }
    const Index units = count_.is_fixed() ? pass.sequences.count * count_.fixed() : pass.rows;
    for (Index first = 0; first < units; first += block_) {
      const Index count = std::min(block_, units - first);
      point_at(call, pass, first, widths_);
      unknowns[0] = by_steps_ ? 1 : count;
      call.run(unknowns, by_steps_ ? count : 0, pass.sequences.first + first);
    }
  }

  void set_length(Index input, Index length, std::vector<Index>& unknowns) const {
    if (const Extent& steps = region().input_shapes[input][1]; !steps.is_fixed()) {
      const int number = steps.unknowns()[0];
      unknowns[number] = length - (steps - Extent::unknown(number)).fixed();
    }
  }

  void point_at_sequence(Passes::Call& call, const Pass& pass, Index row,
                         std::vector<Index>& unknowns) const {
    for (Index i = 0; i < std::ssize(pass.inputs); ++i) {
      const Index start = pass.input_sequences[i].start(row) * widths_[i];
      float* gradient = pass.input_gradients.empty() ? nullptr : pass.input_gradients[i].data;
      call.set_input(i, pass.inputs[i].data + start, advanced(gradient, start));
      set_length(i, pass.input_sequences[i].length(row), unknowns);
    }
    const Index start = pass.output_sequences.start(row) * widths_.back();
    call.set_result(0, advanced(pass.output.data, start),
                    advanced(pass.output_gradient.data, start));
  }

  /// It goes on from earlier steps by keeping its inputs, unless a longer sequence would change
  /// their results.
  void prepare_to_generate(LayerSetup& setup) const {
    const Region& own = region();
    const auto has_steps = [&](const Extents& shape) { return shape[1] == own.output_shape[1]; };
    const auto reads_size = [&](int id) { return own.graph[id].code == Code::size; };
    setup.is_causal = std::ranges::all_of(own.input_shapes, has_steps) &&
                      !looks_ahead(std::vector(own.inputs.size(), true));
    if (setup.is_causal && std::ranges::none_of(own.order(), reads_size)) {
      setup.kept =
          by_steps_ ? 0 : most_steps() * std::accumulate(widths_.begin(), widths_.end(), Index{0});
    }
  }

  Index most_steps() const { return region().output_shape[1].at(region().graph.most); }

  void go_on(Passes::Call& call, const Pass& pass) const {
    std::vector<Index> unknowns = region().graph.most;
    float* history = pass.kept.data();
    for (Index i = 0; i < std::ssize(pass.inputs); ++i) {
      std::copy_n(pass.inputs[i].data, pass.rows * widths_[i], history + pass.past * widths_[i]);
      call.set_input(i, history);
      set_length(i, pass.past + pass.rows, unknowns);
      history += most_steps() * widths_[i];
    }
    call.set_result(0, history);
    call.run(unknowns, 0, 0);
    std::copy_n(history + pass.past * widths_.back(), pass.rows * widths_.back(), pass.output.data);
  }

  bool by_steps_;
  bool by_sequences_ = false;
  /// The units in a row: its steps, or else 1.
  Extent count_;
  Passes passes_;
  Index block_;
  /// Of a unit of each input and of the output.
  std::vector<Index> widths_;
};

/// One task takes the whole batch, so the bits cannot depend on how that is cut. The parameters'
/// gradients wait in Pass::packed for their tiles.
class BatchLayer final : public DerivedLayer<SlicedLayer> {
 public:
  explicit BatchLayer(std::unique_ptr<const Region> own)
      : DerivedLayer(std::move(own)), passes_(region(), {}, 1) {}

  bool mixes_rows() const override { return true; }
  bool prepares_tiles() const override { return true; }
  bool looks_ahead(const std::vector<bool>& /*carries*/) const override { return true; }

  Shape setup(LayerSetup& setup) override {
    if (std::ranges::any_of(region().input_shapes, is_uneven)) {
      throw InputError("it mixes the rows of a batch, but those are sequences of different lengths",
                       "pool each sequence first, as x.mean(1) does");
    }
    for (const ParameterSpec& parameter : region().parameters) {
      gradient_starts_.push_back(setup.packed);
      setup.packed += parameter.shape.size();
    }
    return declare(setup, passes_.flops());
  }

  double working_floats(Index batch_rows, bool training) const override {
    return passes_.room({unknowns(batch_rows), training});
  }

  Slicing slice(Index /*batch_rows*/, Index /*shard_rows*/) const override {
    Slicing slicing{1, 1};
    for (int i = 0; i < std::ssize(region().parameters); ++i) {
      if (region().parameters[i].learned) {
        slicing.tiles.push_back({i, 0, region().parameters[i].shape.size()});
      }
    }
    return slicing;
  }

  void forward_slice(const Pass& pass, Slice /*slice*/) const override {
    Passes::Call call(passes_, pass, false);
    run(call, pass);
  }

  void backward_slice(const Pass& pass, Slice /*slice*/) const override {
    std::ranges::fill(pass.packed, 0.0F);
    std::vector<std::span<float>> gradients;
    for (std::size_t i = 0; i < gradient_starts_.size() && !pass.frozen; ++i) {
      gradients.push_back(pass.packed.subspan(gradient_starts_[i], pass.parameters[i].size()));
    }
    Passes::Call call(passes_, pass, true, gradients);
    run(call, pass);
    call.finish();
  }

  void tile_gradient(const Pass& pass, const Tile& tile, std::span<float> gradient) const override {
    std::copy_n(&pass.packed[gradient_starts_[tile.parameter] + tile.first], tile.count,
                gradient.begin());
  }

 private:
  std::vector<Index> unknowns(Index rows) const {
    std::vector<Index> all = region().graph.most;
    all[0] = rows;
    return all;
  }

  void run(Passes::Call& call, const Pass& pass) const {
    point_at(call, pass, 0, std::vector<Index>(pass.inputs.size() + 1));
    call.run(unknowns(pass.rows), 0, 0);
  }

  Passes passes_;
  std::vector<Index> gradient_starts_;
};

}  // namespace

std::unique_ptr<Layer> make_fused_layer(std::unique_ptr<const Region> region) {
  if (!stays_apart(*region, trace_axis(region->graph, region->order(), 0, Extent::rows()), 0)) {
    return std::make_unique<BatchLayer>(std::move(region));
  }
  std::map<int, AxisTrace> steps = separate_steps(*region);
  return std::make_unique<RowwiseLayer>(std::move(region), std::move(steps));
}

}  // namespace netkiln::formula
