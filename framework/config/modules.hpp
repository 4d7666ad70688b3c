#pragma once

#include <memory>
#include <netkiln/registry.hpp>

namespace netkiln {

/// The registry with an experiment's `modules` as layer types, in place of another experiment's.
/// Throws InputError.
std::shared_ptr<const Registry> with_own_modules(const Value& experiment,
                                                 std::shared_ptr<const Registry> registry);

/// Adds those of a plugin file. Throws InputError.
void add_modules_of_file(Registry& registry, const Value& file);

}  // namespace netkiln
