#include "formula/layers/region.hpp"

#include <bit>

namespace netkiln::formula {

std::vector<int> Region::order(const std::function<bool(int)>& is_leaf) const {
  std::vector<int> roots = inputs;
  roots.insert(roots.end(), states.begin(), states.end());
  roots.insert(roots.end(), results.begin(), results.end());
  return graph.order(roots, is_leaf);
}

void Sizes::fix(Op& op, const AxisTrace& trace) const {
  if (units > 0 && trace.is_apart()) {
    op.shape[trace.axis] = op.shape[trace.axis].over(count).value_or(0) * units;
  }
  for (Extent& extent : op.shape) {
    extent = std::max<Index>(extent.at(unknowns), 0);
  }
  op.start = op.start.at(unknowns);
  if (op.code == Code::size || op.code == Code::training) {
    const auto value = static_cast<float>(op.code == Code::size ? op.start.fixed() : training);
    op = {Code::constant, {}, {}, std::bit_cast<std::uint32_t>(value)};
  }
}

}  // namespace netkiln::formula
