#include "formula/program/sweeps.hpp"

#include <algorithm>

namespace netkiln::formula {
namespace {

/// One loop over a result and its operands.
struct Level {
  Index count = 1;
  std::array<Index, 4> strides = {};
};

/// The fewest loops that reach every value, the innermost first, and at least two.
std::vector<Level> levels_of(const View& result, const std::vector<View>& operands) {
  std::vector<Level> levels;
  for (Index axis = std::ssize(result.dims) - 1; axis >= 0; --axis) {
    Level level{result.dims[axis], {result.strides[axis]}};
    for (std::size_t i = 0; i < operands.size(); ++i) {
      level.strides[i + 1] = operands[i].strides[axis];
    }
    const auto goes_on = [&levels](Index outer, Index inner) {
      return outer == inner * levels.back().count;
    };
    if (level.count == 1) {
      continue;
    }
    if (!levels.empty() && std::ranges::equal(level.strides, levels.back().strides, goes_on)) {
      levels.back().count *= level.count;
    } else {
      levels.push_back(level);
    }
  }
  if (levels.empty()) {
    levels.push_back({1, {1, 1, 1, 1}});
  }
  levels.resize(std::max<std::size_t>(levels.size(), 2));
  return levels;
}

/// Calls `inner` with each sweep of the two innermost levels.
template <class Inner>
Instruction over_levels(std::vector<Level> levels, const View& result,
                        const std::vector<View>& operands, Inner inner) {
  std::array<Address, 4> starts{result.start};
  std::ranges::transform(operands, starts.begin() + 1, &View::start);
  const Sweep first{
      .rows = levels[1].count, .columns = levels[0].count, .row_strides = levels[1].strides};
  levels.erase(levels.begin(), levels.begin() + 2);
  const Index sweeps = result.size() == 0 ? 0 : result.size() / (first.rows * first.columns);
  return [=](const Frame& frame) {
    Sweep sweep = first;
    for (Index number = 0; number < sweeps; ++number) {
      sweep.result = starts[0].in(frame);
      sweep.operands = {starts[1].in(frame), starts[2].in(frame), starts[3].in(frame)};
      Index rest = number;
      for (const Level& level : levels) {
        const Index position = rest % level.count;
        rest /= level.count;
        sweep.result += position * level.strides[0];
        for (std::size_t i = 0; i < sweep.operands.size(); ++i) {
          sweep.operands[i] += position * level.strides[i + 1];
        }
      }
      inner(sweep);
    }
  };
}

}  // namespace

int unfit_operand(const Elementwise& function, const View& result,
                  const std::vector<View>& operands) {
  const std::vector<Level> levels = levels_of(result, operands);
  const bool is_costly = function.kernels.size() == 1;
  for (int i = 0; i < function.operands && result.size() > 0; ++i) {
    // A costly function repays a copy that gives it whole vectors.
    const bool is_narrow = is_costly && levels[0].count < 32 && !operands[i].is_contiguous();
    if (const Index stride = levels[0].strides[i + 1];
        is_narrow || (stride != 1 && (stride != 0 || is_costly))) {
      return i;
    }
  }
  return -1;
}

Instruction sweep_instruction(const Elementwise& function, const View& result,
                              const std::vector<View>& operands) {
  const std::vector<Level> levels = levels_of(result, operands);
  unsigned repeated = 0;
  for (int i = 0; i < function.operands && result.size() > 0; ++i) {
    repeated |= levels[0].strides[i + 1] == 0 ? 1U << static_cast<unsigned>(i) : 0;
  }
  return over_levels(levels, result, operands, function.kernels[repeated]);
}

Instruction copy_instruction(const View& from, const View& to, bool adds) {
  const std::vector<Level> levels = levels_of(to, {from});
  const Index to_step = levels[0].strides[0];
  const Index from_step = levels[0].strides[1];
  if (to_step == 1 && (from_step == 0 || from_step == 1)) {
    return adds ? sweep_instruction(elementwise_at(elementwise_number("add", 2)), to, {to, from})
                : sweep_instruction(elementwise_at(elementwise_number("detach", 1)), to, {from});
  }
  return over_levels(levels, to, {from}, [=](const Sweep& sweep) {
    for (Index row = 0; row < sweep.rows; ++row) {
      float* result = sweep.result + row * sweep.row_strides[0];
      const float* source = sweep.operands[0] + row * sweep.row_strides[1];
      for (Index i = 0; i < sweep.columns; ++i) {
        result[i * to_step] =
            adds ? result[i * to_step] + source[i * from_step] : source[i * from_step];
      }
    }
  });
}

}  // namespace netkiln::formula
