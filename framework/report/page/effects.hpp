#pragma once

#include "report/page/subject.hpp"

namespace netkiln {

/// Where one run stands in the charts of the ranking metric.
struct RunStanding {
  /// From the best to the worst. A run that has not ended has no place.
  enum class Kind { result, off_scale, dropped, diverged, none };

  Kind kind = Kind::none;
  /// Its result, or for a dropped run the figure that halving went by.
  std::optional<double> value = {};
  Index steps = 0;
};

/// One parameter as an axis.
struct Effect {
  std::string key;
  /// `list`, `linear` or `logarithmic`.
  std::string scale = "list";
  /// Of a list, in their order.
  std::vector<std::string> labels = {};
  /// For each group, its value, or its position in the list.
  std::vector<double> positions = {};
  /// How much of the variance of the runs' ranks it explains alone. Empty with too few runs.
  std::optional<double> share = {};
};

/// By group and then by member. The study must be ranked.
using Standings = std::vector<std::vector<RunStanding>>;
Standings standings_of(const Study& study);

/// The parameters, the one with the largest effect first.
std::vector<Effect> effects_of(const Study& study, const Standings& standings);

/// The best setting's baseline for a logged metric's name, such as "loss", if all settings share
/// it.
std::optional<double> shared_baseline_of(const Study& study, const std::string& name);

}  // namespace netkiln
