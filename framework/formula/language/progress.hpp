#pragma once

#include "formula/language/formula.hpp"

namespace netkiln::formula {

/// The share of the run that is done. A model whose formulas read it keeps it in a tensor of this
/// name, so that it predicts with the value that it was last trained with.
inline constexpr const char* progress_name = "progress";

/// Whether a value was computed from a `$(…)` that reads `progress`, itself or through a variable.
bool is_scheduled(const Value& value, const Value* vars);

/// A scope with these `vars`, in which those that read `progress` follow the graph's.
Scope scope_with_vars(Graph& graph, const Value* vars);

}  // namespace netkiln::formula
