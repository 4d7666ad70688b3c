#include <algorithm>
#include <cmath>

#include "report/page/effects.hpp"
#include "sweep/halving.hpp"
#include "sweep/ranking.hpp"

namespace netkiln {
namespace {

/// The worst result that may set a chart's scale. Larger is worse here, and `results` are sorted.
double worst_on_scale(const std::vector<double>& results, std::optional<double> baseline) {
  const double best = results.front();
  const double median = results[(results.size() - 1) / 2];
  const double quartile = results[(3 * (results.size() - 1) + 3) / 4];
  const double limit = median + 100 * std::max(std::abs(median), std::abs(best));
  if (!baseline) {
    return std::min(limit, best + std::max(8 * (quartile - best), std::abs(best)));
  }
  const double gap = std::abs(*baseline - best);
  return std::min({limit, best + std::max({2 * gap, std::abs(*baseline), std::abs(best)}),
                   best + std::max(8 * (quartile - best), std::max(gap / 2, std::abs(best) / 10))});
}

}  // namespace

std::optional<double> shared_baseline_of(const Study& study, const std::string& name) {
  if (study.varies("dataset") || study.varies("split") || !study.measures_alike(name)) {
    return std::nullopt;
  }
  for (const auto& [metric, sample] : study.groups.front().baseline) {
    if (split_metric(metric).second == name) {
      return sample.mean;
    }
  }
  return std::nullopt;
}

Standings standings_of(const Study& study) {
  const double sign = study.higher_is_better ? -1 : 1;
  Standings standings(study.groups.size());
  std::vector<double> results;
  for (std::size_t group = 0; group < standings.size(); ++group) {
    for (const Member& member : study.groups[group].members) {
      RunStanding& standing = standings[group].emplace_back();
      standing.steps = member.run ? member.run->info().steps : 0;
      if (const std::optional<double> result = result_of(member, study.metric)) {
        standing = {RunStanding::Kind::result, result, standing.steps};
        results.push_back(sign * *result);
      } else if (member.status == "diverged") {
        standing.kind = RunStanding::Kind::diverged;
      } else if (member.dropped()) {
        standing.kind = RunStanding::Kind::dropped;
        if (const auto figure = figure_at_rung(member, standing.steps, study.metric);
            is_validation_metric(study.metric) && figure && std::isfinite(*figure)) {
          standing.value = figure;
        }
      }
    }
  }
  std::ranges::sort(results);
  const std::optional<double> baseline =
      shared_baseline_of(study, split_metric(study.metric).second);
  const double limit =
      worst_on_scale(results, baseline ? std::optional(sign * *baseline) : std::nullopt);
  for (std::vector<RunStanding>& group : standings) {
    for (RunStanding& standing : group) {
      if (standing.kind == RunStanding::Kind::result && sign * standing.value.value_or(0) > limit) {
        standing.kind = RunStanding::Kind::off_scale;
      }
    }
  }
  return standings;
}

}  // namespace netkiln
