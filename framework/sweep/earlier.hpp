#pragma once

#include "sweep/checked_settings.hpp"
#include "sweep/sweep_folder.hpp"

namespace netkiln {

struct EarlierTrials {
  std::vector<Trial> trials;
  /// What each of their settings is measured by.
  std::vector<Value> yardsticks;
  /// How many other finished ones there are. Their runs stay where they are.
  Index left_out = 0;
};

/// The finished trials of the folder's last command that belong beside `asked`: they differ from it
/// only in seed and in values of what is swept, and today's experiment and data would give the same
/// run.
EarlierTrials earlier_trials(const SweepFolder& folder, const std::vector<Trial>& asked,
                             SettingChecker& checker);

}  // namespace netkiln
