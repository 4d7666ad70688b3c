#pragma once

#include "archive/figures.hpp"
#include "train/stepper.hpp"

namespace netkiln {

/// Measures the model as it is on every split, into `info`, and on the last one into `figures`.
void measure_final_metrics(const Setup& setup, Stepper& stepper, RunInfo& info, Figures& figures);
void forget_final_metrics(RunInfo& info);

}  // namespace netkiln
