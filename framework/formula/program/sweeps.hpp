#pragma once

#include "formula/graph/elementwise.hpp"
#include "formula/program/view.hpp"

/// Instructions that set each value of a result from the same place in its operands, which all
/// have its shape.
namespace netkiln::formula {

/// The first operand that the function's kernels cannot read as it lies, or -1.
int unfit_operand(const Elementwise& function, const View& result,
                  const std::vector<View>& operands);
Instruction sweep_instruction(const Elementwise& function, const View& result,
                              const std::vector<View>& operands);
/// At any strides.
Instruction copy_instruction(const View& from, const View& to, bool adds = false);

}  // namespace netkiln::formula
