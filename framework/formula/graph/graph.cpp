#include "formula/graph/graph.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <set>

#include "formula/graph/elementwise.hpp"

namespace netkiln::formula {
namespace {

Op constant_op(float value, Extents shape) {
  return {Code::constant, {}, std::move(shape), std::bit_cast<std::uint32_t>(value)};
}

void require_within_limits(const Extents& shape, const std::vector<Index>& most) {
  if (std::ssize(shape) > Graph::most_axes) {
    throw InputError(fmt::format("a tensor would have more than {} axes", Graph::most_axes),
                     "join some of them with reshape");
  }
  double values = 1;
  for (const Extent& extent : shape) {
    if (extent.is_fixed() && extent.fixed() < 0) {
      throw InputError("a tensor would have the shape " + text_of(shape), "no size can be below 0");
    }
    values *= static_cast<double>(std::max<Index>(extent.at(most), 1));
  }
  if (values > Graph::most_values) {
    throw InputError(
        fmt::format("a tensor of {} is past the limit of 10^12 values a row", text_of(shape)),
        "make it smaller");
  }
}

}  // namespace

float Op::constant() const { return std::bit_cast<float>(static_cast<std::uint32_t>(number)); }

Expression Graph::add(Op op) {
  require_within_limits(op.shape, most);
  if (const std::optional<Expression> simpler = simplified(op)) {
    return *simpler;
  }
  const auto [entry, is_new] = ids_.emplace(op, count());
  if (is_new && count() == most_operations) {
    ids_.erase(entry);
    throw InputError("the model's formulas have more than the limit of 500,000 operations",
                     "lower a block's 'repeat'");
  }
  if (is_new) {
    ops_.push_back(std::move(op));
  }
  return at(entry->second);
}

std::optional<Expression> Graph::simplified(Op& op) {
  if (op.operands.empty()) {
    return std::nullopt;
  }
  if (op.code == Code::elementwise) {
    return simplified_function(op);
  }
  if (const Op& inner = ops_[op.operands[0]]; op.is_view() && inner.code == op.code) {
    for (int& axis : op.axes) {
      axis = inner.axes[axis];
    }
    op.operands = inner.operands;
  }
  const Op& operand = ops_[op.operands[0]];
  if (operand.code == Code::constant && (op.code == Code::reshape || op.code == Code::permute)) {
    return add(constant_op(operand.constant(), op.shape));
  }
  const bool is_whole_slice =
      (op.code == Code::slice || op.code == Code::spread) && op.start == 0 && op.step == 1;
  const bool keeps_values = op.code == Code::reshape || op.code == Code::expand ||
                            op.code == Code::sum || op.code == Code::max || is_whole_slice ||
                            (op.code == Code::concat && op.operands.size() == 1) ||
                            (op.code == Code::permute && std::ranges::is_sorted(op.axes));
  return keeps_values && op.shape == operand.shape ? std::optional(at(op.operands[0]))
                                                   : std::nullopt;
}

std::optional<Expression> Graph::simplified_function(const Op& op) {
  const Elementwise& function = elementwise_at(op.number);
  const auto is_constant = [this](int id) { return ops_[id].code == Code::constant; };
  if (std::ranges::all_of(op.operands, is_constant)) {
    std::vector<float> values;
    values.reserve(op.operands.size());
    for (const int operand : op.operands) {
      values.push_back(ops_[operand].constant());
    }
    return add(constant_op(function.of(values), op.shape));
  }
  if (function.name == "where" && is_constant(op.operands[0])) {
    return at(op.operands[ops_[op.operands[0]].constant() != 0 ? 1 : 2]).expand(op.shape);
  }
  for (const int side : {0, 1}) {
    if (function.name == "mul" && is_constant(op.operands[side]) &&
        ops_[op.operands[side]].constant() == 1) {
      return at(op.operands[1 - side]);
    }
  }
  return std::nullopt;
}

Expression Graph::constant(double value) { return add(constant_op(static_cast<float>(value), {})); }

Expression Graph::size(const Extent& count) {
  return count.is_fixed() ? constant(static_cast<double>(count.fixed()))
                          : add({.code = Code::size, .start = count});
}

Expression Graph::random(Code code, const Extents& shape) {
  const bool has_rows = !shape.empty() && shape[0].over(Extent::rows());
  return add({.code = code,
              .shape = shape,
              .number = static_cast<Index>(next_random++),
              .start = has_rows ? Extent::rows() : 1,
              .step = has_rows ? 1 : 0});
}

Expression Graph::fuse(const Expression& result, Fusion fusion) {
  fusions_.push_back(std::move(fusion));
  return add({Code::fused, {result.id()}, result.shape(), std::ssize(fusions_) - 1});
}

const Fusion* Graph::fusion(int id) const {
  return ops_[id].code == Code::fused ? &fusions_[ops_[id].number] : nullptr;
}

int Graph::base_of(int id) const {
  id = current(id);
  while (ops_[id].is_view()) {
    id = current(ops_[id].operands[0]);
  }
  return id;
}

void Graph::replace(int id, int other) {
  if (id != other) {
    replacements_[id] = other;
  }
}

int Graph::current(int id) const {
  for (auto found = replacements_.find(id); found != replacements_.end();
       found = replacements_.find(id)) {
    id = found->second;
  }
  return id;
}

std::vector<int> Graph::order(const std::vector<int>& roots,
                              const std::function<bool(int)>& is_leaf) const {
  std::vector<int> ordered;
  std::set<int> seen;
  // Each operation on the way down, with how many of its operands have been entered.
  std::vector<std::pair<int, std::size_t>> path;
  const auto enter = [&](int written) {
    if (const int id = current(written); seen.insert(id).second) {
      path.emplace_back(id, is_leaf && is_leaf(id) ? ops_[id].operands.size() : 0);
    }
  };
  for (const int root : roots) {
    for (enter(root); !path.empty();) {
      auto& [id, entered] = path.back();
      if (entered < ops_[id].operands.size()) {
        enter(ops_[id].operands[entered++]);
      } else {
        ordered.push_back(id);
        path.pop_back();
      }
    }
  }
  return ordered;
}

std::map<int, int> copy_operations(const Graph& from, const std::vector<int>& order, Graph& to,
                                   const std::function<void(int id, Op& op)>& change) {
  std::map<int, int> copies;
  for (const int id : order) {
    Op op = from[id];
    for (int& operand : op.operands) {
      const auto copy = copies.find(from.current(operand));
      operand = copy == copies.end() ? -1 : copy->second;
    }
    change(id, op);
    copies[id] = op.code == Code::fused ? op.operands[0] : to.add(std::move(op)).id();
  }
  return copies;
}

Extents broadcast_shape(const Extents& first, const Extents& second) {
  Extents shape = first.size() >= second.size() ? first : second;
  const Extents& shorter = first.size() >= second.size() ? second : first;
  for (std::size_t i = 0; i < shorter.size(); ++i) {
    Extent& extent = shape[shape.size() - shorter.size() + i];
    if (extent != shorter[i] && extent != 1 && shorter[i] != 1) {
      throw InputError(
          fmt::format("the shapes {} and {} do not broadcast", text_of(first), text_of(second)),
          "counted from the end, each pair of sizes must be equal or have a 1; x[:, None] adds an "
          "axis, and keepdim=True keeps one");
    }
    extent = extent == 1 ? shorter[i] : extent;
  }
  return shape;
}

Extents with_extent(Extents shape, int axis, const Extent& extent) {
  shape[axis] = extent;
  return shape;
}

std::vector<int> all_axes(int rank) {
  std::vector<int> axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

}  // namespace netkiln::formula
