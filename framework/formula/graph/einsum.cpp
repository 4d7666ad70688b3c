#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "formula/graph/graph.hpp"

namespace netkiln::formula {
namespace {

/// A letter for each axis. Those that `...` stands for get characters that are no letters.
using Labels = std::u32string;

constexpr char32_t first_unnamed = 256;
constexpr char32_t first_spare = 512;
/// Fewer weights cost less in the pass that they are part of than in a layer of their own.
constexpr Index fewest_weights_for_layer = 1024;

Labels common(const Labels& labels, const Labels& others, bool is_among = true) {
  Labels kept;
  std::ranges::copy_if(labels, std::back_inserter(kept), [&](char32_t label) {
    return (others.find(label) != Labels::npos) == is_among;
  });
  return kept;
}

Labels without(const Labels& labels, const Labels& others) { return common(labels, others, false); }

struct Labelled {
  Expression tensor;
  Labels labels;

  Extents sizes(const Labels& wanted) const {
    Extents shape;
    for (const char32_t label : wanted) {
      const std::size_t axis = labels.find(label);
      shape.push_back(axis == Labels::npos ? 1 : tensor.shape()[axis]);
    }
    return shape;
  }
  Extent size(const Labels& wanted) const { return product_of(sizes(wanted)); }

  /// With its axes in this order, and of size 1 for the labels that it lacks.
  Expression arranged(const Labels& order) const {
    std::vector<int> axes;
    for (const char32_t label : common(order, labels)) {
      axes.push_back(static_cast<int>(labels.find(label)));
    }
    return tensor.permute(axes).reshape(sizes(order));
  }

  Labelled summed_to(const Labels& kept) const {
    Expression sums = tensor;
    for (const char32_t label : without(labels, kept)) {
      sums = sums.sum(static_cast<int>(labels.find(label)));
    }
    return {sums.reshape(sizes(common(labels, kept))), common(labels, kept)};
  }

  /// As it lies in memory, so that `weight.T` is seen to be the weight.
  Labelled unpermuted() const {
    const Op& op = op_of(tensor);
    if (op.code != Code::permute) {
      return *this;
    }
    Labels own = labels;
    for (std::size_t axis = 0; axis < labels.size(); ++axis) {
      own[op.axes[axis]] = labels[axis];
    }
    return {tensor.graph().at(op.operands[0]), own};
  }

  /// Groups × rows × columns. What lies the other way round is transposed in place.
  Expression matrices(const Labels& groups, const Labels& rows, const Labels& columns) const {
    const bool is_turned = labels.find(columns[0]) < labels.find(rows[0]);
    const Labels& outer = is_turned ? columns : rows;
    const Labels& inner = is_turned ? rows : columns;
    const Expression plain =
        arranged(groups + outer + inner).reshape({size(groups), size(outer), size(inner)});
    return is_turned ? plain.transpose(1, 2) : plain;
  }
};

/// The parameter that a tensor is, under any shape, or that it looks rows up in; or -1.
int weights_behind(const Expression& tensor) {
  const Graph& graph = tensor.graph();
  if (const Fusion* fusion = graph.fusion(tensor.id())) {
    return fusion->kind == Fusion::Kind::lookup ? fusion->parameter : -1;
  }
  const int id = op_of(tensor).code == Code::reshape ? op_of(tensor).operands[0] : tensor.id();
  return graph[id].code == Code::parameter ? id : -1;
}

Labelled plain_product(const Labelled& a, const Labelled& b, const Labels& depth) {
  const Labels groups = without(common(a.labels, b.labels), depth);
  const Labels rows = without(a.labels, b.labels);
  const Labels columns = without(b.labels, a.labels);
  if (a.size(depth) == 1 || a.size(rows) == 1 || b.size(columns) == 1) {
    const Labels all = b.size(columns) == 1 ? a.labels + columns : rows + b.labels;
    return Labelled{a.arranged(all) * b.arranged(all), all}.summed_to(without(all, depth));
  }
  const Expression left = a.matrices(groups, rows, depth);
  const Expression right = b.matrices(groups, depth, columns);
  Extents shape = a.sizes(groups + rows);
  std::ranges::copy(b.sizes(columns), std::back_inserter(shape));
  return {
      left.graph()
          .add({Code::matmul, {left.id(), right.id()}, {left.size(0), left.size(1), right.size(2)}})
          .reshape(shape),
      groups + rows + columns};
}

/// Marks a product with weights for the layer that computes it, if they lie as that one needs.
Labelled with_fusion(const Labelled& product, const Labelled& x, const Labelled& weights,
                     const Labels& depth) {
  Graph& graph = x.tensor.graph();
  const int parameter = weights_behind(weights.tensor);
  const Fusion* lookup = graph.fusion(weights.tensor.id());
  const Labels chosen =
      weights.labels.substr(0, lookup != nullptr ? graph[lookup->operands[0]].shape.size() : 0);
  const Labels own = weights.labels.substr(chosen.size());
  const Labels outputs = without(own, x.labels);
  const bool has_inputs_first = own == depth + outputs;
  const Extents& stored = graph[parameter].shape;
  if ((!has_inputs_first && own != outputs + depth) || stored.empty() ||
      weights.size(own).fixed() < (lookup != nullptr ? 1 : fewest_weights_for_layer) ||
      weights.size(outputs) == 1 || weights.size(depth) == 1 ||
      !product_of(std::span(stored).subspan(1))
           .over(weights.size(has_inputs_first ? outputs : depth))) {
    return product;
  }
  const Labels rows = chosen + without(x.labels, weights.labels);
  const auto flat = [&](const Extent& last) {
    Extents shape = product.sizes(rows);
    shape.push_back(last);
    return shape;
  };
  Extents whole = product.sizes(rows);
  std::ranges::copy(x.sizes(depth), std::back_inserter(whole));
  Fusion fusion{lookup != nullptr ? Fusion::Kind::route : Fusion::Kind::project,
                {x.arranged(rows + depth).expand(whole).reshape(flat(x.size(depth))).id()},
                parameter,
                has_inputs_first};
  if (lookup != nullptr) {
    const Labelled index{graph.at(lookup->operands[0]), chosen};
    fusion.operands.push_back(index.arranged(rows).expand(product.sizes(rows)).id());
  }
  const Expression result = product.arranged(rows + outputs).reshape(flat(product.size(outputs)));
  return {graph.fuse(result, std::move(fusion)).reshape(product.sizes(rows + outputs)),
          rows + outputs};
}

Labelled contract(Labelled a, Labelled b, const Labels& kept) {
  if (weights_behind(a.unpermuted().tensor) >= 0 && weights_behind(b.unpermuted().tensor) < 0) {
    std::swap(a, b);
  }
  b = weights_behind(b.unpermuted().tensor) >= 0 ? b.unpermuted() : b;
  a = a.summed_to(kept + b.labels);
  b = b.summed_to(kept + a.labels);
  const Labels depth = without(common(b.labels, a.labels), kept);
  const Labelled product = plain_product(a, b, depth);
  return weights_behind(b.tensor) >= 0 ? with_fusion(product, a, b, depth) : product;
}

/// Reads an equation, and labels the operands by it.
class Equation {
 public:
  Equation(std::string_view written, const std::vector<Expression>& tensors) : written_(written) {
    std::string text;
    std::ranges::remove_copy(written, std::back_inserter(text), ' ');
    const std::size_t arrow = text.find("->");
    const std::string left = text.substr(0, arrow) + ',';
    if (std::ranges::count(left, ',') != std::ssize(tensors)) {
      throw mistake(fmt::format("names {} tensors, but has {}", std::ranges::count(left, ','),
                                tensors.size()));
    }
    std::size_t start = 0;
    Labels all;
    for (const Expression& tensor : tensors) {
      const std::size_t end = left.find(',', start);
      operands.push_back({tensor, labels_of(left.substr(start, end - start), tensor)});
      all += operands.back().labels;
      start = end + 1;
    }
    result = arrow != std::string::npos ? read(text.substr(arrow + 2), unnamed_) : implicit(all);
    if (!without(result, all).empty()) {
      throw mistake("has a letter in its result that no operand has");
    }
    broadcast();
  }

  std::vector<Labelled> operands;
  Labels result;

 private:
  InputError mistake(const std::string& what) const {
    return InputError(
        fmt::format("the equation '{}' {}", written_, what),
        "give each axis a letter, or '...' for the first ones, as in '...i,oi->...o'");
  }

  Labels read(const std::string& part, int unnamed) const {
    Labels labels;
    const std::size_t dots = part.find("...");
    for (std::size_t at = 0; at < part.size(); at += at == dots ? 3 : 1) {
      const auto letter = static_cast<unsigned char>(part[at]);
      for (int before_end = unnamed; at == dots && before_end > 0; --before_end) {
        labels += static_cast<char32_t>(first_unnamed + before_end);
      }
      if (at != dots && (std::isalpha(letter) == 0 || labels.find(letter) != Labels::npos)) {
        throw mistake(std::isalpha(letter) == 0 ? "has a sign that is no letter"
                                                : "has a letter twice in one tensor");
      }
      labels += at == dots ? Labels() : Labels(1, letter);
    }
    return labels;
  }

  Labels labels_of(const std::string& part, const Expression& tensor) {
    const int unnamed = tensor.rank() - static_cast<int>(read(part, 0).size());
    Labels labels = read(part, unnamed);
    if (std::ssize(labels) != tensor.rank()) {
      throw mistake(fmt::format("has '{}' for a tensor of {}", part, text_of(tensor.shape())));
    }
    unnamed_ = std::max(unnamed_, unnamed);
    return labels;
  }

  Labels implicit(const Labels& all) const {
    Labels once;
    std::ranges::copy_if(all, std::back_inserter(once), [&](char32_t label) {
      return label < first_unnamed && std::ranges::count(all, label) == 1;
    });
    std::ranges::sort(once);
    return read("...", unnamed_) + once;
  }

  /// An axis of size 1 that meets a larger one gets a label of its own.
  void broadcast() {
    std::map<char32_t, const Labelled*> largest;
    for (const Labelled& operand : operands) {
      for (const char32_t label : operand.labels) {
        const Labelled*& known = largest[label];
        const Extent size = operand.size({label});
        if (known == nullptr || known->size({label}) == 1) {
          known = &operand;
        } else if (size != 1 && size != known->size({label})) {
          throw mistake(fmt::format("joins axes of different sizes in {} and {}",
                                    text_of(known->tensor.shape()),
                                    text_of(operand.tensor.shape())));
        }
      }
    }
    char32_t spare = first_spare;
    for (Labelled& operand : operands) {
      for (char32_t& label : operand.labels) {
        label = operand.size({label}) == largest[label]->size({label}) ? label : spare++;
      }
    }
  }

  std::string written_;
  int unnamed_ = 0;
};

}  // namespace
}  // namespace netkiln::formula

netkiln::Expression netkiln::Expression::einsum(std::string_view equation,
                                                const std::vector<Expression>& operands) {
  const formula::Equation read(equation, operands);
  formula::Labelled product = read.operands[0];
  for (std::size_t next = 1; next < operands.size(); ++next) {
    formula::Labels kept = read.result;
    for (const formula::Labelled& later : std::span(read.operands).subspan(next + 1)) {
      kept += later.labels;
    }
    product = formula::contract(product, read.operands[next], kept);
  }
  return product.summed_to(read.result).arranged(read.result);
}
