#pragma once

#include "sweep/earlier.hpp"

namespace netkiln {

/// All the trials of a sweep, checked and named, before anything is written.
struct SweepDraft {
  std::vector<CheckedSetting> settings;
  /// Each repeats the one of `settings` whose position it has in `setting_of`.
  std::vector<Trial> asked = {};
  std::vector<std::size_t> setting_of = {};
  EarlierTrials earlier = {};

  /// Those asked for, and then the earlier ones.
  std::vector<Trial> trials() const;
  /// See SweepRecord.
  std::vector<std::string> differences() const;
};

/// The folder need not exist. Throws InputError.
SweepDraft draft_sweep(const SweepDesign& design, const SweepFolder& folder,
                       SettingChecker& checker);

}  // namespace netkiln
