#pragma once

#include <netkiln/expression.hpp>

namespace netkiln::formula {

/// What a loss' formula has given, as a value for each of a row's `positions`, which are those with
/// a target of their own. Further axes are averaged. Throws InputError.
Expression loss_by_position(Expression result, const Extents& positions);
/// Whether a target reaches the losses of other rows or positions than its own.
bool mixes_targets(const Expression& losses, const Expression& targets);

}  // namespace netkiln::formula
