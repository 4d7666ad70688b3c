#include "formula/layers/onnx_writer.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "formula/graph/elementwise.hpp"
#include "formula/layers/onnx_sizes.hpp"

namespace netkiln::formula {
namespace {

constexpr Index onnx_floats = 1;
constexpr Index onnx_integers = 7;

class OnnxWriter {
 public:
  /// The operations of `order` are in `graph`, which is the region's as it is when not training.
  OnnxWriter(const Graph& graph, std::vector<int> order, OnnxNode& node, OnnxSizes& sizes)
      : graph_(graph), order_(std::move(order)), node_(node), sizes_(sizes) {}

  /// Writes all that depends on the leaves, which have their front axis, and the rest only once.
  void write(const std::map<int, std::string>& leaves) {
    for (const int id : order_) {
      const Op& op = graph_[id];
      const auto varies = [this](int operand) { return varying_.contains(operand); };
      if (leaves.contains(id) || op.is_random() || sizes_.is_padded(op.start) ||
          sizes_.is_padded(op.shape) || std::ranges::any_of(op.operands, varies)) {
        varying_.insert(id);
      }
      if (leaves.contains(id)) {
        names_[id] = leaves.at(id);
      } else if (varies(id) || !names_.contains(id)) {
        names_[id] = written(id, op);
      }
    }
  }

  std::string for_every_row(int id) { return sizes_.for_every_row(names_[id], graph_[id].shape); }

 private:
  std::string cast(const std::string& tensor, Index type) {
    return node_.add("Cast", {tensor}, {{"to", type}});
  }
  std::string in_front(const std::string& tensor) {
    return node_.add("Unsqueeze", {tensor, node_.integers({0})});
  }
  std::string permuted(const std::string& tensor, const std::vector<int>& axes) {
    std::vector<Index> all{0};
    for (const int axis : axes) {
      all.push_back(1 + axis);
    }
    return node_.transposed(tensor, all);
  }

  /// An axis that joins the steps with others has its padding where the joining left it.
  std::string real_places(int id) {
    const Op& op = graph_[id];
    const bool joins = std::ranges::any_of(op.shape, [this](const Extent& extent) {
      std::vector<Index> unknowns(1 + std::ranges::max(with_zero(extent.unknowns())), 1);
      const Index at_one = extent.at(unknowns);
      std::fill(unknowns.begin() + 1, unknowns.end(), 2);
      return sizes_.is_padded(extent) && extent.at(unknowns) != at_one + 1;
    });
    if (!joins) {
      return sizes_.real_places(op.shape);
    }
    if (op.operands.empty() || (!op.is_view() && op.code != Code::elementwise)) {
      throw OnnxSizes::unsaid("sums over an axis that joins uneven steps with another");
    }
    const int operand = *std::ranges::max_element(
        op.operands, {}, [this](int each) { return sizes_.is_padded(graph_[each].shape); });
    const std::string whole = sizes_.expanded(real_places(operand), graph_[operand].shape);
    if (op.code == Code::reshape) {
      return sizes_.reshaped(whole, op.shape);
    }
    return op.code == Code::permute ? permuted(whole, op.axes) : whole;
  }

  static std::vector<int> with_zero(std::vector<int> numbers) {
    numbers.push_back(0);
    return numbers;
  }

  /// The tensor with `padding` beyond each row's own steps, if there are such along this axis.
  std::string padded(int id, int axis, float padding) {
    return sizes_.is_padded(graph_[id].shape[axis])
               ? node_.add("Where", {real_places(id), names_[id], node_.scalar(padding)})
               : names_[id];
  }

  /// What padding holds may be no index, and NaN is not equal to itself.
  std::string indices(int id, const Extent& count) {
    std::string index = names_[id];
    if (sizes_.is_padded(graph_[id].shape)) {
      index = node_.add("Where", {node_.add("Equal", {index, index}), index, node_.scalar(0)});
      const std::string last =
          node_.add("Sub", {cast(sizes_.stored(count), onnx_floats), node_.scalar(1)});
      const std::string first = node_.add("Sub", {node_.scalar(-1), last});
      index = node_.add("Max", {node_.add("Min", {index, last}), first});
    }
    return sizes_.for_every_row(cast(index, onnx_integers), graph_[id].shape);
  }

  /// The values at these positions of an axis, which are front × positions.
  std::string picked(const std::string& tensor, const Extents& from, const Op& op,
                     const std::string& positions) {
    const std::string last = node_.add("Sub", {sizes_.stored(from[op.axis]), node_.integers({1})});
    const std::string within =
        node_.add("Max", {node_.add("Min", {positions, last}), node_.integers({0})});
    return node_.add("GatherElements",
                     {sizes_.for_every_row(tensor, from),
                      sizes_.for_every_row(sizes_.along(within, op.axis, from.size()), op.shape)},
                     {{"axis", Index{1} + op.axis}});
  }

  std::string column(const Extent& extent) {
    return node_.add("Unsqueeze", {sizes_.actual(extent), node_.integers({1})});
  }

  std::string sliced(const Op& op) {
    const std::string& x = names_[op.operands[0]];
    if (op.step > 0 && !sizes_.is_padded(op.start)) {
      return node_.add("Slice", {x, sizes_.stored(op.start),
                                 sizes_.stored(op.start + op.shape[op.axis] * op.step),
                                 node_.integers({1 + op.axis}), node_.integers({op.step})});
    }
    const std::string steps =
        node_.add("Mul", {sizes_.positions(op.shape[op.axis]), node_.integers({op.step})});
    return picked(x, graph_[op.operands[0]].shape, op, node_.add("Add", {column(op.start), steps}));
  }

  std::string spread(const Op& op) {
    if (op.step != 1 || sizes_.is_padded(op.start)) {
      throw OnnxSizes::unsaid("pads by a size that follows a sequence");
    }
    const Extents none(op.shape.size(), 0);
    const Extent after = op.shape[op.axis] - op.start - graph_[op.operands[0]].shape[op.axis];
    const std::string zero = node_.integers({0});
    const std::string pads = node_.add("Concat",
                                       {sizes_.shape(zero, with_extent(none, op.axis, op.start)),
                                        sizes_.shape(zero, with_extent(none, op.axis, after))},
                                       {{"axis", Index{0}}});
    return node_.add("Pad", {padded(op.operands[0], op.axis, 0), pads});
  }

  /// Each row's parts are then moved up over the padding between them.
  std::string joined(int id, const Op& op) {
    std::vector<std::string> parts;
    parts.reserve(op.operands.size());
    for (const int operand : op.operands) {
      parts.push_back(varying_.contains(id) ? for_every_row(operand) : names_[operand]);
    }
    const std::string all = node_.add("Concat", parts, {{"axis", Index{1} + op.axis}});
    std::string moved;
    Extent end;
    for (const int operand : std::span(op.operands).first(op.operands.size() - 1)) {
      const Extent& count = graph_[operand].shape[op.axis];
      end = end + count;
      if (sizes_.is_padded(count)) {
        const std::string places = sizes_.positions(op.shape[op.axis]);
        const std::string is_after =
            cast(node_.add("GreaterOrEqual", {places, column(end)}), onnx_integers);
        const std::string gap = node_.add("Sub", {sizes_.stored(count), column(count)});
        moved =
            node_.add("Add", {moved.empty() ? places : moved, node_.add("Mul", {is_after, gap})});
      }
    }
    return moved.empty() ? all : picked(all, op.shape, op, moved);
  }

  std::string indexed(const Op& op) {
    const int x = op.operands[0];
    const bool reads = op.code == Code::gather || op.code == Code::take;
    const std::string index =
        indices(op.operands[1], (reads ? graph_[x].shape : op.shape)[op.axis]);
    if (op.code == Code::take && !varying_.contains(x)) {
      const std::string table = node_.add("Squeeze", {names_[x], node_.integers({0})});
      return node_.add("Gather", {table, node_.add("Squeeze", {index, node_.integers({2})})});
    }
    const std::string each = sizes_.expanded(index, reads ? op.shape : graph_[x].shape);
    if (reads) {
      return node_.add("GatherElements", {for_every_row(x), each}, {{"axis", Index{1} + op.axis}});
    }
    return node_.add("ScatterElements",
                     {sizes_.for_every_row(node_.scalar(0), op.shape), each,
                      sizes_.for_every_row(padded(x, op.axis, 0), graph_[x].shape)},
                     {{"axis", Index{1} + op.axis}, {"reduction", std::string("add")}});
  }

  std::string applied(const Op& op) {
    const Elementwise& function = elementwise_at(op.number);
    std::vector<std::string> x;
    x.reserve(op.operands.size());
    for (const int operand : op.operands) {
      x.push_back(names_[operand]);
    }
    const std::string result =
        function.onnx != nullptr ? function.onnx(node_, x) : node_.add(function.onnx_type, x);
    return function.compares() ? cast(result, onnx_floats) : result;
  }

  std::string written(int id, const Op& op) {
    const int x = op.operands.empty() ? -1 : op.operands[0];
    const std::vector<Index> axis{1 + op.axis};
    switch (op.code) {
      case Code::parameter:
        return in_front(node_.parameter(static_cast<int>(op.number)));
      case Code::constant: {
        const float value = op.constant();
        return node_.constant(Shape(std::vector<Index>(1 + op.shape.size(), 1)), {&value, 1});
      }
      case Code::size:
        return cast(sizes_.actual(op.start), onnx_floats);
      case Code::iota:
        return in_front(cast(sizes_.positions(op.shape[0]), onnx_floats));
      case Code::uniform:
      case Code::normal:
        return node_.add(op.code == Code::uniform ? "RandomUniformLike" : "RandomNormalLike",
                         {sizes_.for_every_row(node_.scalar(0), op.shape)});
      case Code::elementwise:
        return applied(op);
      case Code::reshape:
        return sizes_.reshaped(names_[x], op.shape);
      case Code::permute:
        return permuted(names_[x], op.axes);
      case Code::expand:
        return sizes_.expanded(names_[x], op.shape);
      case Code::slice:
        return sliced(op);
      case Code::spread:
        return spread(op);
      case Code::concat:
        return joined(id, op);
      case Code::sum:
        return node_.add("ReduceSum", {padded(x, op.axis, 0), node_.integers(axis)});
      case Code::max:
        return node_.add("ReduceMax", {padded(x, op.axis, -INFINITY)}, {{"axes", axis}});
      case Code::cumsum:
        return node_.add("CumSum", {names_[x], node_.add("Squeeze", {node_.integers(axis)})});
      case Code::top:
        return cast(node_.add_several(
                        "TopK", {padded(x, op.axis, -INFINITY), sizes_.stored(op.shape[op.axis])},
                        {{"axis", axis[0]}}, 2)[1],
                    onnx_floats);
      case Code::matmul:
        return node_.add("MatMul", {padded(x, 2, 0), padded(op.operands[1], 1, 0)});
      default:
        varying_.insert(id);
        return indexed(op);
    }
  }

  const Graph& graph_;
  std::vector<int> order_;
  OnnxNode& node_;
  OnnxSizes& sizes_;
  std::map<int, std::string> names_;
  /// Their front axis may be longer than 1, and they are written again for each step.
  std::set<int> varying_;
};

/// A recurrent region is written out for each step.
std::string write_steps(const Region& region, const Graph& graph, std::map<int, int>& copies,
                        OnnxWriter& writer, OnnxNode& node, OnnxSizes& sizes,
                        const std::vector<std::string>& inputs) {
  const Index steps = region.output_shape[1].at(region.graph.most);
  std::map<int, std::string> leaves;
  for (const int state : region.states) {
    leaves[copies[state]] = sizes.for_every_row(node.scalar(0), graph[copies[state]].shape);
  }
  std::vector<std::string> outputs;
  for (Index step = 0; step < steps; ++step) {
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const int id = copies[region.inputs[i]];
      const std::string all = sizes.reshaped(inputs[i], {steps, product_of(graph[id].shape)});
      leaves[id] = sizes.reshaped(
          node.add("Gather", {all, node.integers({step})}, {{"axis", Index{1}}}), graph[id].shape);
    }
    writer.write(leaves);
    outputs.push_back(writer.for_every_row(copies[region.results[0]]));
    for (std::size_t i = 0; i < region.states.size(); ++i) {
      leaves[copies[region.states[i]]] = writer.for_every_row(copies[region.results[1 + i]]);
    }
  }
  return sizes.reshaped(node.add("Concat", outputs, {{"axis", Index{1}}}),
                        {region.output_shape.begin() + 1, region.output_shape.end()});
}

}  // namespace

std::string write_onnx(const Region& region, bool mixes_rows, OnnxNode& node,
                       const std::vector<std::string>& inputs,
                       const std::vector<std::string>& lengths) {
  const bool recurs = !region.states.empty();
  const Sizes one_step{region.graph.most, false, 1, Extent::rows() * region.output_shape[1]};
  std::map<int, AxisTrace> steps = recurs
                                       ? trace_axis(region.graph, region.order(), 0, one_step.count)
                                       : std::map<int, AxisTrace>();
  Graph graph;
  graph.most = region.graph.most;
  std::map<int, int> copies =
      copy_operations(region.graph, region.order(), graph, [&](int id, Op& op) {
        if (recurs || op.code == Code::training) {
          one_step.fix(op, steps[id]);
        }
      });
  std::vector<int> results;
  results.reserve(region.results.size());
  for (const int result : region.results) {
    results.push_back(copies[result]);
  }
  OnnxSizes sizes(region, mixes_rows, node, inputs[0], lengths);
  OnnxWriter writer(graph, graph.order(results), node, sizes);
  std::vector<std::string> floats;
  floats.reserve(inputs.size());
  for (const std::string& input : inputs) {
    floats.push_back(node.add("Cast", {input}, {{"to", onnx_floats}}));
  }
  if (recurs) {
    return write_steps(region, graph, copies, writer, node, sizes, floats);
  }
  const std::string front = node.integers({mixes_rows ? 0 : 1});
  std::map<int, std::string> leaves;
  for (std::size_t i = 0; i < floats.size(); ++i) {
    leaves[copies[region.inputs[i]]] = node.add("Unsqueeze", {floats[i], front});
  }
  writer.write(leaves);
  return node.add("Squeeze", {writer.for_every_row(results[0]), front});
}

}  // namespace netkiln::formula
