#pragma once

#include <filesystem>

#include "archive/run_info.hpp"
#include "train/setup.hpp"

namespace netkiln {

// Neither changes the setup, and neither fails: a run's result does not depend on its diagnosis.

/// For a run that has diverged at `info.steps`. It goes back to a checkpoint in `folder`.
std::optional<Diagnosis> diagnose_diverged_run(const Setup& setup, const RunInfo& info,
                                               const std::filesystem::path& folder);
/// For a completed run with a head that has learned nothing.
std::optional<Diagnosis> diagnose_completed_run(const Setup& setup, Index head,
                                                const RunInfo& info);

}  // namespace netkiln
