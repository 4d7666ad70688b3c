#pragma once

#include "formula/program/view.hpp"

namespace netkiln::formula {

/// An operation that works along one axis: a sum, a maximum, running sums, the indices of the
/// largest values, or a gather or a scatter of values or of rows. All its tensors are contiguous.
Instruction axis_instruction(const Op& op, const View& result, const std::vector<View>& operands);

/// A value as a position among `count`, from the end if it is negative. Throws std::out_of_range.
Index position_among(float index, Index count);

}  // namespace netkiln::formula
