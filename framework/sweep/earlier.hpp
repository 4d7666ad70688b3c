#pragma once

#include "sweep/checked_settings.hpp"
#include "sweep/sweep_folder.hpp"

namespace netkiln {

/// The finished trials of the folder's last command that belong beside `asked`: they differ from it
/// only in seed and in values of what is swept, and today's experiment and data would give the same
/// run. Says how many others are left out; their runs stay where they are.
std::vector<Trial> earlier_trials(const SweepFolder& folder, const std::vector<Trial>& asked,
                                  SettingChecker& checker);

}  // namespace netkiln
