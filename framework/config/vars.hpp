#pragma once

#include <netkiln/value.hpp>

namespace netkiln {

/// An experiment with each `$(…)` computed from its `vars`, also if it was computed before. Those
/// of its modules and of its sweep wait for their own turn. Throws InputError.
Value with_vars_applied(Value tree);

/// The reverse, for a file that keeps them.
Value as_written(Value tree);

/// Whether a formula can call something so. Throws InputError at the entry's key if not.
void require_formula_name(const Value& entry);
/// Throws InputError if overrides have added a variable that nothing reads.
void refuse_new_unused_vars(const Value& before, const Value& after);

}  // namespace netkiln
