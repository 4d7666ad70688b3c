#include <algorithm>
#include <numeric>

#include "formula/layers/derived_layer.hpp"
#include "formula/layers/passes.hpp"

namespace netkiln::formula {
namespace {

/// Fewer rows would leave a matmul waiting for its weights.
constexpr Index sequences_for_matmul = 16;

/// The steps of a whole batch, which are the first axis of the region's tensors.
Extent all_steps(const Region& region) { return Extent::rows() * region.output_shape[1]; }

/// Some sequences that take their steps together, the longest first, so that those which have not
/// ended are always the first few.
class Group {
 public:
  Group(const Sequences& sequences, Index first, Index count)
      : sequences_(sequences), members_(count) {
    std::iota(members_.begin(), members_.end(), first);
    std::ranges::stable_sort(members_, std::greater(),
                             [&](Index member) { return sequences.length(member); });
  }

  Index steps() const { return sequences_.length(members_[0]); }
  Index count_at(Index step) const {
    return std::ranges::count_if(members_,
                                 [&](Index member) { return sequences_.length(member) > step; });
  }

  /// Calls `use(row of the block, row of the layer's tensors)`.
  template <class Use>
  void for_rows(Index step, const Use& use) const {
    for (Index i = 0; i < std::ssize(members_) && sequences_.length(members_[i]) > step; ++i) {
      use(i, sequences_.start(members_[i]) + step);
    }
  }

  /// One step of a tensor as a block, to read from or to write to before `scatter`. That of one
  /// sequence is one already.
  template <class T>
  T* block_of(T* values, Index stride, Index step, float* room) const {
    if (values == nullptr) {
      return nullptr;
    }
    return members_.size() == 1 ? values + (sequences_.start(members_[0]) + step) * stride : room;
  }

  const float* gather(const float* values, Index width, Index stride, Index step,
                      float* room) const {
    if (members_.size() > 1) {
      for_rows(step, [&](Index own, Index row) {
        std::copy_n(values + row * stride, width, room + own * width);
      });
    }
    return block_of(values, stride, step, room);
  }

  void scatter(const float* block, Index width, Index stride, Index step, float* values) const {
    if (values != nullptr && block != block_of(values, stride, step, nullptr)) {
      for_rows(step, [&](Index own, Index row) {
        std::copy_n(block + own * width, width, values + row * stride);
      });
    }
  }

 private:
  Sequences sequences_;
  std::vector<Index> members_;
};

/// Pass::saved has the states as each step found them.
class RecurrentLayer final : public DerivedLayer<Layer> {
 public:
  RecurrentLayer(std::unique_ptr<const Region> own, std::map<int, AxisTrace> traces)
      : DerivedLayer(std::move(own)),
        steps_(region().output_shape[1].at(region().graph.most)),
        passes_(region(), std::move(traces), all_steps(region())),
        block_(std::min(passes_.units_in_block(steps_), 4 * sequences_for_matmul)) {
    for (const int id : region().inputs) {
      inputs_.push_back(place(id));
    }
    output_ = place(region().results[0]);
    for (const int id : region().states) {
      states_.push_back(place(id));
      states_.back().saved = saved_width_;
      saved_width_ += states_.back().width;
    }
  }

  Shape setup(LayerSetup& setup) override {
    setup.saved_per_row = saved_width_ * (has_uneven_input() ? 1 : steps_);
    setup.scratch = room_;
    setup.sequences_at_once = passes_.multiplies_by_weights() ? sequences_for_matmul : 1;
    setup.is_causal = true;
    setup.kept = saved_width_;
    return declare(setup, passes_.flops());
  }

  bool looks_ahead(const std::vector<bool>& /*carries*/) const override { return false; }

  double working_floats(Index /*batch_rows*/, bool training) const override {
    return passes_.room({region().graph.most, training, block_, all_steps(region())});
  }

  void forward(const Pass& pass) const override {
    Passes::Call call(passes_, pass, false);
    for (Index first = 0; first < pass.sequences.count; first += block_) {
      const Group group = group_from(pass, first);
      for (const Place& state : states_) {
        std::fill_n(state.in(pass, 0), block_ * state.width, 0.0F);
        std::copy_n(pass.kept.data() + (pass.past > 0 ? state.saved : 0),
                    pass.past > 0 ? state.width : 0, state.in(pass, 0));
      }
      for (Index step = 0; step < group.steps(); ++step) {
        forward_step(call, pass, group, step);
      }
      for (const Place& state : states_) {
        if (!pass.kept.empty()) {
          std::copy_n(state.in(pass, group.steps() % 2), state.width, &pass.kept[state.saved]);
        }
      }
    }
  }

  void backward(const Pass& pass) const override {
    Passes::Call call(passes_, pass, true, pass.parameter_gradients);
    for (Index first = 0; first < pass.sequences.count; first += block_) {
      const Group group = group_from(pass, first);
      for (const Place& state : states_) {
        std::fill_n(state.in(pass, 0), 2 * state.size, 0.0F);
      }
      for (Index step = group.steps() - 1; step >= 0; --step) {
        backward_step(call, pass, group, step);
      }
    }
    call.finish();
  }

 private:
  /// Room in Pass::scratch for three blocks of a tensor.
  struct Place {
    Index width = 0;
    Index start = 0;
    Index size = 0;
    /// Where a state lies in a step of Pass::saved.
    Index saved = 0;

    float* in(const Pass& pass, Index number) const { return &pass.scratch[start + number * size]; }
  };

  Place place(int id) {
    const Index width = region().size_of(id) / steps_;
    const Place own{width, room_, (Shape{block_, width}.size() / 16 + 1) * 16};
    room_ = (Extent(own.size) * 3 + room_).fixed();
    return own;
  }

  Group group_from(const Pass& pass, Index first) const {
    const Sequences& rows = pass.sequences;
    return {has_uneven_input() ? rows : Sequences{rows.count, rows.first, steps_}, first,
            std::min(block_, rows.count - first)};
  }

  const float* gathered(const Pass& pass, const Group& group, Index step, Index input) const {
    const Place& own = inputs_[input];
    return group.gather(pass.inputs[input].data, own.width, own.width, step, own.in(pass, 0));
  }

  void forward_step(Passes::Call& call, const Pass& pass, const Group& group, Index step) const {
    for (Index i = 0; i < std::ssize(inputs_); ++i) {
      call.set_input(i, gathered(pass, group, step, i));
    }
    for (Index i = 0; i < std::ssize(states_); ++i) {
      const Place& state = states_[i];
      call.set_state(i, state.in(pass, step % 2));
      call.set_result(1 + i, state.in(pass, 1 - step % 2));
      if (pass.training) {
        group.scatter(state.in(pass, step % 2), state.width, saved_width_, step,
                      pass.saved.data + state.saved);
      }
    }
    float* output = group.block_of(pass.output.data, output_.width, step, output_.in(pass, 0));
    call.set_result(0, output);
    call.run(region().graph.most, group.count_at(step), 0);
    group.scatter(output, output_.width, output_.width, step, pass.output.data);
  }

  void backward_step(Passes::Call& call, const Pass& pass, const Group& group, Index step) const {
    const auto gradient_block = [&](Index i) {
      return group.block_of(pass.input_gradients[i].data, inputs_[i].width, step,
                            inputs_[i].in(pass, 1));
    };
    for (Index i = 0; i < std::ssize(inputs_); ++i) {
      call.set_input(i, gathered(pass, group, step, i), gradient_block(i));
    }
    for (Index i = 0; i < std::ssize(states_); ++i) {
      const Place& state = states_[i];
      call.set_state(i,
                     group.gather(pass.saved.data + state.saved, state.width, saved_width_, step,
                                  state.in(pass, 2)),
                     state.in(pass, step % 2));
      call.set_result(1 + i, nullptr, state.in(pass, 1 - step % 2));
    }
    call.set_result(0, nullptr,
                    group.gather(pass.output_gradient.data, output_.width, output_.width, step,
                                 output_.in(pass, 0)));
    call.run(region().graph.most, group.count_at(step), 0);
    for (Index i = 0; i < std::ssize(inputs_); ++i) {
      group.scatter(gradient_block(i), inputs_[i].width, inputs_[i].width, step,
                    pass.input_gradients[i].data);
    }
  }

  Index steps_;
  Passes passes_;
  Index block_;
  Index room_ = 0;
  Index saved_width_ = 0;
  std::vector<Place> inputs_;
  Place output_;
  std::vector<Place> states_;
};

}  // namespace

std::unique_ptr<Layer> make_recurrent_layer(std::unique_ptr<const Region> region) {
  std::map<int, AxisTrace> traces =
      trace_axis(region->graph, region->order(), 0, all_steps(*region));
  return std::make_unique<RecurrentLayer>(std::move(region), std::move(traces));
}

}  // namespace netkiln::formula
