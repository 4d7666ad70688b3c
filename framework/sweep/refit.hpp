#pragma once

#include "archive/run.hpp"
#include "runner/train_run.hpp"
#include "sweep/sweep_folder.hpp"

namespace netkiln {

/// Trains or resumes the refit of one of the sweep's completed runs: the same experiment with its
/// validation rows added to the training rows, and with all that those rows decided written into
/// it. Throws InputError.
RunResult refit_run(const SweepFolder& folder, const std::string& trial, const RunOptions& options);

}  // namespace netkiln
