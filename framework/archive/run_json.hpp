#pragma once

#include <filesystem>
#include <string_view>

#include "archive/run_info.hpp"

namespace netkiln {

/// Replaces the folder's run.json in one step.
void write_run_info(const std::filesystem::path& folder, const RunInfo& info);

/// Throws InputError if the text is damaged or of a newer format. `file` is for its message.
RunInfo parse_run_info(std::string_view text, const std::filesystem::path& file);

}  // namespace netkiln
