#include "archive/best_run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <netkiln/host.hpp>

#include "archive/layout.hpp"
#include "archive/run.hpp"
#include "support/files.hpp"
#include "support/json.hpp"

namespace netkiln {
namespace {

/// What sweep.json says of the best setting.
struct Leader {
  std::string metric;
  /// Each run's folder within the sweep, with the length that the sweep asked of it.
  Entries<Index> runs = {};
  bool has_rivals = false;
  bool sweep_is_finished = true;
};

Leader parse_leader(const nlohmann::json& json) {
  Leader leader{json.at("metric").is_null() ? "" : json.at("metric").get<std::string>()};
  const nlohmann::json& groups = json.at("groups");
  leader.has_rivals = groups.size() > 1;
  for (const auto& group : groups) {
    for (const auto& status : group.at("status").items()) {
      leader.sweep_is_finished = leader.sweep_is_finished && is_final_status(status.key());
    }
  }
  const auto runs = groups.at(0).at("runs").get<std::vector<std::string>>();
  for (const auto& trial : json.at("trials")) {
    const std::string run =
        std::string(sweep_file::runs) + '/' + trial.at("name").get<std::string>();
    if (std::ranges::count(runs, run) > 0 && stays_inside(run) &&
        !groups.at(0).at("status").contains("dropped")) {
      leader.runs.emplace_back(run, trial.at("steps").get<Index>());
    }
  }
  return leader;
}

Leader read_leader(const StoredFolder& sweep) {
  const std::string text = read_file(sweep.folder / sweep_file::record);
  try {
    return parse_leader(parse_json<nlohmann::json>(text));
  } catch (const std::exception& error) {
    throw InputError(fmt::format("cannot read {}: {}", (sweep.path / sweep_file::record).string(),
                                 json_cause(error)),
                     "delete it and give the sweep's command again; finished runs are kept");
  }
}

RunInfo info_at(const StoredFolder& run) { return Run(run, Run::Unchecked()).info(); }

}  // namespace

std::tuple<bool, bool, double> run_merit(const RunInfo& info, const std::string& metric) {
  const std::size_t dot = metric.find('.');
  const std::string name = metric.substr(dot + 1);
  const std::optional<double> value = info.metric(metric.substr(0, dot), name);
  const auto direction = info.higher_is_better.find(name);
  const bool higher = direction != info.higher_is_better.end() && direction->second;
  return {info.status == RunStatus::completed, value.has_value(),
          value.value_or(0) * (higher ? 1 : -1)};
}

StoredFolder run_of_sweep(const StoredFolder& sweep, bool takes_refit) {
  const Leader leader = read_leader(sweep);
  const std::string title = "the sweep '" + sweep.path.string() + "'";
  if (leader.metric.empty() && leader.has_rivals) {
    throw InputError(title + " has no best run: its settings are not ranked",
                     "name one of its runs; 'netkiln compare' says why they are not ranked");
  }
  std::string best;
  std::tuple<bool, bool, double> best_merit;
  for (const auto& [name, steps] : leader.runs) {
    const RunInfo info = info_at(sweep.below(name));
    if (info.planned_steps != steps) {
      throw InputError(
          (sweep.path / name).string() + " was resumed to another length than its sweep's",
          "name that run itself, or move it away and give the sweep's command again");
    }
    if (const auto merit = run_merit(info, leader.metric);
        std::get<0>(merit) && (best.empty() || merit > best_merit)) {
      best = name;
      best_merit = merit;
    }
  }
  if (best.empty()) {
    throw InputError(title + " has no best run: no setting has completed",
                     leader.sweep_is_finished ? "'netkiln compare' shows how its runs ended"
                                              : "give the sweep's command again to finish it");
  }
  if (!leader.sweep_is_finished) {
    warn(title + " is not finished, so a better run may yet come");
  }
  StoredFolder refit = sweep.below(sweep_file::refit / std::filesystem::path(best).filename());
  if (takes_refit && is_run_folder(refit.folder) && info_at(refit).status == RunStatus::completed) {
    note("using the refit of the sweep's best run: " + refit.path.string());
    return refit;
  }
  note("using the sweep's best run: " + (sweep.path / best).string());
  return sweep.below(best);
}

}  // namespace netkiln
