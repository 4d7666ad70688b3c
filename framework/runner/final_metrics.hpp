#pragma once

#include "archive/run_info.hpp"
#include "train/setup.hpp"

namespace netkiln {

/// Measures the model as it is on every split, into `info.metrics` and `info.classes`.
void measure_final_metrics(const Setup& setup, RunInfo& info);
void forget_final_metrics(RunInfo& info);

}  // namespace netkiln
