#pragma once

#include "sweep/checked_settings.hpp"
#include "sweep/sweep_folder.hpp"

namespace netkiln {

/// Names trials that are so far named by their fingerprints alone. One that the folder has keeps
/// its name, whatever was swept when it got it, and whichever release gave it.
void name_trials(std::vector<Trial>& trials, const SweepFolder& folder, SettingChecker& checker);

}  // namespace netkiln
