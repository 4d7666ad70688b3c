#pragma once

#include <string>
#include <vector>

#include "config/experiment.hpp"

namespace netkiln {

inline constexpr Index most_sweep_runs = 10'000;

/// Throws InputError if `runs` is past the limit. `reckoning` says how the number came about.
void require_sweep_size(double runs, const std::string& reckoning);

/// The settings that a sweep tries. Each is a map of override path to value, and the values keep
/// the places where they were written. A random sweep's nth setting depends on `seed` and n alone.
/// Each of `parameters` has its path as its key. Throws InputError.
std::vector<Value> expand_space(const SweepSection& sweep, const std::vector<Value>& parameters,
                                Index seed);

/// `KEY=A,B` as a parameter.
Value parse_parameter(const std::string& argument);

}  // namespace netkiln
