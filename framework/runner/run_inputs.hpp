#pragma once

#include <filesystem>

#include "archive/run_info.hpp"
#include "train/setup.hpp"

namespace netkiln {

/// Writes config.yaml, the encoding, and copies of the plugins, the starting weights and the
/// `passing_data`. Their hashes and the other data's go into `info`.
void write_run_inputs(const Setup& setup, const std::vector<std::filesystem::path>& passing_data,
                      const std::filesystem::path& folder, RunInfo& info);

}  // namespace netkiln
