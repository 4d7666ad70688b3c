#pragma once

#include "config/experiment.hpp"
#include "judge/scored_rows.hpp"

namespace netkiln {

/// The scale and the shifts under which these rows' classes are likeliest. With two classes that is
/// Platt's scaling. `class_weights` are those that the scores were trained with, or empty.
Calibration fit_calibration(const ScoredRows& rows, std::span<const double> class_weights);

}  // namespace netkiln
