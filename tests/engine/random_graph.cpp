#include "random_graph.hpp"

#include <fmt/format.h>

#include <netkiln/random.hpp>
#include <vector>

namespace netkiln::test {
namespace {

class GraphWriter {
 public:
  GraphWriter(Index seed, bool smooth) : random_(seed, "graph"), smooth_(smooth) {}

  RandomGraph write() {
    const Shape input{6 + pick(5), 6 + pick(5), 1 + pick(4)};
    outputs_.push_back({"input", input});
    for (Index count = 3 + pick(5); count > 0; --count) {
      pick(2) == 0 ? add_image_layer() : add_any_layer();
    }
    add_dense();
    for (Index count = pick(5); count > 0; --count) {
      pick(3) == 0 ? add_dense() : add_any_layer();
    }
    add("type: dense, units: auto", {});
    std::string heads = fmt::format(
        "heads:\n  label: {{output: {}, metrics: [accuracy],\n"
        "          loss: {{type: softmax_cross_entropy, class_weights: [1, 2, 0.5]}}}}\n",
        outputs_.back().name);
    const Index count = pick(4);
    const Index choices = std::ssize(outputs_) - 1;
    if (count > 0) {
      add("type: dense, units: auto, inputs: [" + outputs_[pick(choices)].name + ']', {});
      heads += fmt::format("  amount: {{output: {}, loss: mse, weight: 0.3, metrics: [rmse]}}\n",
                           outputs_.back().name);
    }
    Output picture = outputs_[pick(choices)];
    picture = picture.shape.is_image() && pick(2) == 0 ? picture : outputs_[0];
    if (count > 1) {
      add("type: conv2d, filters: auto, kernel: 1, inputs: [" + picture.name + ']', {});
      heads += fmt::format("  mask: {{output: {}, loss: softmax_cross_entropy, weight: 2}}\n",
                           outputs_.back().name);
    }
    return {input, "model:\n  layers:\n" + text_ + heads, count > 0,
            count > 1 ? Shape{picture.shape[0], picture.shape[1]} : Shape()};
  }

 private:
  struct Output {
    std::string name;
    Shape shape;
  };

  Index pick(Index count) { return random_.below(count, draws_++); }
  Shape shape() const { return outputs_.back().shape; }
  const char* flag(Index one_in) { return pick(one_in) == 0 ? "false" : "true"; }

  std::string activation() {
    const std::vector<std::string> names{"tanh",     "sigmoid", "gelu",       "silu",
                                         "softplus", "relu",    "leaky_relu", "elu"};
    return names[pick(smooth_ ? 5 : 8)];
  }

  void add(const std::string& options, const Shape& output) {
    outputs_.push_back({fmt::format("n{}", outputs_.size()), output});
    text_ += fmt::format("    - {{name: {}, {}}}\n", outputs_.back().name, options);
  }

  /// Sometimes runs the last layer again with the same weights, and joins the two results.
  void add_twin(const std::string& type) {
    const Output owner = outputs_.back();
    const Shape input = outputs_[outputs_.size() - 2].shape;
    if (pick(3) > 0) {
      return;
    }
    add("type: tanh, inputs: [" + outputs_[outputs_.size() - 2].name + ']', input);
    add(fmt::format("type: {}, shares: {}", type, owner.name), owner.shape);
    add(fmt::format("type: add, inputs: [{}, {}]", owner.name, outputs_.back().name), owner.shape);
  }

  void add_dense() {
    const Index units = pick(2) == 0 ? 5 + pick(20) : 260 + pick(60);
    std::string options = fmt::format("type: dense, units: {}, bias: {}", units, flag(3));
    options += fmt::format(", trainable: {}", flag(5));
    add(options + ", activation: " + activation(), {units});
    add_twin("dense");
  }

  void add_image_layer() {
    const Shape in = shape();
    const Index filters = 2 + pick(18);
    const Index kind = pick(6);
    if (kind == 0 && in[0] >= 4 && in[1] >= 4) {
      add(fmt::format("type: {}_pool2d, kernel: 2", smooth_ || pick(2) == 0 ? "avg" : "max"),
          {in[0] / 2, in[1] / 2, in[2]});
    } else if (kind == 1) {
      add(fmt::format("type: block, residual: true, repeat: 2, activation: {}, layers: "
                      "[{{type: conv2d, filters: {}, kernel: 3, padding: same}}, batch_norm]",
                      activation(), filters),
          {in[0], in[1], filters});
      add_twin("block");
    } else if (kind == 2 && in[0] * in[1] <= 100) {
      add(fmt::format("type: upsample2d, factor: [1, 2], mode: {}",
                      pick(2) == 0 ? "nearest" : "bilinear"),
          {in[0], 2 * in[1], in[2]});
    } else if (kind == 3) {
      const Index stride = in[0] * in[1] <= 100 ? 2 : 1;
      add(fmt::format(
              "type: conv_transpose2d, filters: {}, kernel: {}, stride: [{}, 1], padding: same",
              filters, 1 + pick(4), stride),
          {stride * in[0], in[1], filters});
      add_twin("conv_transpose2d");
    } else {
      const Index kernel = 1 + pick(3);
      add(fmt::format("type: conv2d, filters: {}, kernel: {}, padding: same, trainable: {}",
                      filters, kernel, flag(5)),
          {in[0], in[1], filters});
      add_twin("conv2d");
    }
  }

  /// Joins the last output with an earlier one of the same shape, which may be itself.
  void add_join() {
    std::vector<std::string> partners;
    for (const Output& output : outputs_) {
      if (output.shape == shape()) {
        partners.push_back(output.name);
      }
    }
    std::string first = outputs_.back().name;
    std::string second = partners[pick(std::ssize(partners))];
    if (pick(2) == 0) {
      first.swap(second);
    }
    const std::vector<std::string> types{"add", "multiply", "concat"};
    const std::string& type = types[pick(3)];
    Shape joined = shape();
    joined.dims.back() *= type == "concat" ? 2 : 1;
    add(fmt::format("type: {}, inputs: [{}, {}]", type, first, second), joined);
  }

  void add_any_layer() {
    const Index kind = pick(8);
    if (kind == 0) {
      add("type: dropout, rate: 0.25", shape());
    } else if (kind == 1) {
      add(fmt::format("type: batch_norm, trainable: {}", flag(4)), shape());
      add_twin("batch_norm");
    } else if (kind == 4) {
      add(fmt::format("type: group_norm, groups: {}",
                      shape().last() % 3 == 0 && shape().size() > 12 ? 3 : 1),
          shape());
      add_twin("group_norm");
    } else if (kind == 2) {
      add("type: " + activation(), shape());
    } else if (kind == 3 && shape().rank() == 1) {
      add(pick(2) == 0 ? "type: layer_norm" : "type: flatten", shape());
    } else {
      add_join();
    }
  }

  Random random_;
  bool smooth_;
  Index draws_ = 0;
  std::vector<Output> outputs_;
  std::string text_;
};

}  // namespace

PreparedData RandomGraph::data(Index rows, Index validation_rows) const {
  PreparedData data = noise_data(input, 3, rows, validation_rows);
  if (has_amount) {
    add_noise_target(data, "amount", 0);
  }
  if (mask.rank() > 0) {
    add_noise_target(data, "mask", 4, mask);
  }
  return data;
}

RandomGraph random_graph(Index seed, bool smooth) { return GraphWriter(seed, smooth).write(); }

}  // namespace netkiln::test
