#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "archive/run_info.hpp"
#include "support/team.hpp"

namespace netkiln {

/// A stretch of training that begins now, on this machine.
Session new_session(Index first_step, const std::vector<std::string>& command,
                    const Team* team = nullptr);

/// Records the commit of the repository that holds the experiment, if there is one. It is dirty if
/// a tracked file is changed or the experiment is not tracked.
void record_git_state(const std::filesystem::path& experiment_file, Provenance& provenance);

/// The text without the user, password and query of any URL in it.
std::string without_credentials(std::string text);

}  // namespace netkiln
