#include <algorithm>
#include <netkiln/attention_head.hpp>
#include <netkiln/rotary.hpp>

#include "formula/layers/derived_layer.hpp"

namespace netkiln::formula {
namespace {

/// One head of one sequence, in a tensor of batch × steps × heads × channels.
template <class T>
MatrixView<T> head_in(Rows<T> tensor, const Extents& shape, const Sequences& sequences, Index row,
                      Index head) {
  const Index width = shape[3].fixed();
  const Index stride = shape[2].fixed() * width;
  const Index steps = is_uneven(shape) ? 1 : shape[1].fixed();
  return {
      tensor.empty() ? nullptr : tensor.data + sequences.start(row) * steps * stride + head * width,
      sequences.length(row) * steps, width, stride};
}

class AttendLayer final : public DerivedLayer<Layer> {
 public:
  AttendLayer(std::unique_ptr<const Region> own, const Fusion& fusion)
      : DerivedLayer(std::move(own)),
        is_causal_(fusion.is_causal),
        dropout_(static_cast<float>(fusion.dropout)),
        heads_(region().input_shapes[0][2].fixed()),
        group_(heads_ / region().input_shapes[1][2].fixed()),
        width_(region().input_shapes[0][3].fixed()),
        most_queries_(region().input_shapes[0][1].at(region().graph.most)),
        most_keys_(region().input_shapes[1][1].at(region().graph.most)) {}

  Shape setup(LayerSetup& setup) override {
    setup.scratch = Shape{most_queries_ + 2 * most_keys_, width_}.size() +
                    AttentionHead::scratch_size(most_keys_, width_);
    setup.is_causal = is_causal_;
    setup.causal_remedy = "give attend 'causal=True'";
    setup.kept = Shape{2, most_keys_, heads_ / group_, width_}.size();
    // The keys are those of another sequence, which stays as it is while this one grows.
    if (setup.is_generating && !is_causal_ &&
        region().input_shapes[0][1] != region().input_shapes[1][1]) {
      setup.is_causal = true;
      setup.kept = 0;
    }
    return declare(
        setup, (is_causal_ ? 2 : 4) *
                   static_cast<double>(Shape{most_queries_, most_keys_, heads_, width_}.size()));
  }

  bool looks_ahead(const std::vector<bool>& carries) const override {
    return !is_causal_ && (carries[1] || carries[2]);
  }

  void forward(const Pass& pass) const override {
    for (Index row = 0; row < pass.sequences.count; ++row) {
      for (Index head = 0; head < heads_; ++head) {
        const AttentionHead own = head_of(pass, row, head);
        const Matrix output = part(pass.output, pass, 0, row, head);
        if (pass.past == 0 || pass.kept.empty()) {
          own.forward(output);
        }
        if (!pass.kept.empty()) {
          own.go_on(&pass.kept[2 * (head / group_) * most_keys_ * width_], most_keys_, pass.past,
                    output);
        }
      }
    }
  }

  void backward(const Pass& pass) const override {
    for (Index row = 0; row < pass.sequences.count; ++row) {
      for (Index head = 0; head < heads_; ++head) {
        const AttentionHead own = head_of(pass, row, head);
        own.backward(part(pass.output_gradient, pass, 0, row, head));
        int input = 0;
        for (const Matrix& gradient : {own.queries, own.keys, own.values}) {
          hand_on(gradient, part(pass.input_gradient(input), pass, input, row, head),
                  input > 0 && head % group_ > 0);
          ++input;
        }
      }
    }
  }

 private:
  template <class T>
  MatrixView<T> part(Rows<T> tensor, const Pass& pass, int input, Index row, Index head) const {
    return head_in(tensor, region().input_shapes[input], pass.input_sequences[input], row,
                   input == 0 ? head : head / group_);
  }

  /// On copies, which lie close together and which its backward pass overwrites.
  AttentionHead head_of(const Pass& pass, Index row, Index head) const {
    std::array<Matrix, 3> copies{};
    float* room = pass.scratch.data();
    for (int input = 0; input < std::ssize(copies); ++input) {
      const ConstMatrix own = part(pass.input(input), pass, input, row, head);
      copies[input] = {room, own.rows, width_, width_};
      hand_on(own, copies[input], false);
      room += own.rows * width_;
    }
    const DropoutMask mask(pass.training ? dropout_ : 0, pass.random,
                           (pass.sequences.first + row) * heads_ + head);
    return {copies[0], copies[1], copies[2], is_causal_, mask, pass.precision, room};
  }

  static void hand_on(ConstMatrix from, Matrix to, bool adds) {
    vectorized([=] {
      for (Index row = 0; to.data != nullptr && row < from.rows; ++row) {
        const float* source = from.data + row * from.row_stride;
        float* target = to.data + row * to.row_stride;
        if (adds) {
#pragma omp simd
          for (Index i = 0; i < from.columns; ++i) {
            target[i] += source[i];
          }
        } else {
          std::copy_n(source, from.columns, target);
        }
      }
    });
  }

  bool is_causal_;
  float dropout_;
  Index heads_;
  /// Of the queries' heads that share one of keys and values.
  Index group_;
  Index width_;
  Index most_queries_;
  Index most_keys_;
};

class RopeLayer final : public DerivedLayer<Layer> {
 public:
  RopeLayer(std::unique_ptr<const Region> own, double base)
      : DerivedLayer(std::move(own)), positions_(region().output_shape[3].fixed(), base) {}

  Shape setup(LayerSetup& setup) override {
    setup.scratch = region().output_shape[3].fixed();
    setup.is_causal = true;
    setup.kept = 0;
    setup.in_place = true;
    setup.backward_reads_input = false;
    return declare(setup, 3 * static_cast<double>(region().size_of(region().results[0])));
  }

  bool looks_ahead(const std::vector<bool>& /*carries*/) const override { return false; }

  void forward(const Pass& pass) const override { turn(pass, pass.input(), pass.output, 1); }
  void backward(const Pass& pass) const override {
    turn(pass, pass.output_gradient, pass.input_gradient(), -1);
  }

 private:
  void turn(const Pass& pass, ConstTensor from, Tensor to, Index direction) const {
    if (to.empty()) {
      return;
    }
    std::copy_n(from.data, from.data == to.data ? 0 : from.size(), to.data);
    for (Index row = 0; row < pass.sequences.count; ++row) {
      const Matrix steps = head_in(to, region().output_shape, pass.input_sequences[0], row, 0);
      for (Index step = 0; step < steps.rows; ++step) {
        positions_.turn(direction * (pass.past + step),
                        std::span(steps.data + step * steps.row_stride, steps.row_stride),
                        pass.scratch.data());
      }
    }
  }

  Rotary positions_;
};

}  // namespace

std::unique_ptr<Layer> make_attention_layer(std::unique_ptr<const Region> region,
                                            const Fusion& fusion) {
  if (fusion.kind == Fusion::Kind::rope) {
    return std::make_unique<RopeLayer>(std::move(region), fusion.base);
  }
  return std::make_unique<AttendLayer>(std::move(region), fusion);
}

}  // namespace netkiln::formula
