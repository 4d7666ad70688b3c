#pragma once

#include <functional>
#include <optional>

#include "diagnosis/diagnosis.hpp"
#include "train/training.hpp"

namespace netkiln {

/// So many steps before a divergence are all looked into.
inline constexpr Index steps_before_divergence = 50;

/// Trains the run again up to `step`, at which it diverged, on a model of its own. After the first
/// step, `skip_ahead` may restore a checkpoint. Empty if a signal cuts it short, or nothing is
/// found.
std::optional<Diagnosis> diagnose_divergence(const Setup& setup, Index step,
                                             const std::function<void(Training&)>& skip_ahead);

}  // namespace netkiln
