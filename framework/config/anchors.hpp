#pragma once

#include <netkiln/value.hpp>

namespace netkiln {

/// An alias is a copy that is made while its file is read, so it cannot follow a later change.
/// Throws InputError if `after` changes an anchored value of `before` and leaves an alias of it.
void refuse_stale_aliases(const Value& before, const Value& after);

}  // namespace netkiln
