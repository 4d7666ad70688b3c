#pragma once

#include <vector>

#include "sweep/study.hpp"

namespace netkiln {

/// With more, the first would come before most runs have shown anything, and the last would leave
/// too few to get past the noise of one figure. With fewer, a sweep takes over a quarter of its
/// steps.
inline constexpr std::size_t most_rungs = 4;

/// The steps at which a run of this length is judged, as one of so many settings.
std::vector<Index> halving_rungs(Index steps, std::size_t settings);

/// How many settings go on from a rung.
inline std::size_t survivors_of(std::size_t settings) { return (settings + 1) / 2; }

/// The run's value of a validation metric at one of its rungs, or at its end if that came no later.
/// NaN if it diverged, and empty until it is known.
std::optional<double> figure_at_rung(const Member& member, Index step, const std::string& metric);

/// Empty until all its runs have got there.
std::optional<Standing> standing_at(const Group& group, std::size_t rung,
                                    const std::string& metric);

/// Who is still in the race.
struct Halving {
  /// How many rungs are decided.
  std::size_t rung = 0;
  /// The settings that go on from those, in the sweep's order.
  std::vector<Group*> field;
};

/// Decides each rung at which every setting still in the race has its figures. It gives the groups
/// their standings, and marks their members as dropped or paused. The groups are in the sweep's
/// order, which also breaks ties, and nothing else but the figures counts.
Halving halve(std::vector<Group>& groups, const std::string& metric);

}  // namespace netkiln
