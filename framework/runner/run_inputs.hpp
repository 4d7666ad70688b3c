#pragma once

#include <filesystem>

#include "archive/run_info.hpp"
#include "train/setup.hpp"

namespace netkiln {

/// Writes all that a run reads but its data: config.yaml, the encoding, and copies of the plugins
/// and starting weights. Their hashes and the data's go into `info`.
void write_run_inputs(const Setup& setup, const std::filesystem::path& folder, RunInfo& info);

}  // namespace netkiln
