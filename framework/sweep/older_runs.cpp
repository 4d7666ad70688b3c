#include "sweep/older_runs.hpp"

#include <algorithm>

#include "archive/layout.hpp"
#include "archive/migration.hpp"
#include "archive/reading_changes.hpp"
#include "archive/restore.hpp"
#include "config/load.hpp"
#include "config/yaml.hpp"
#include "sweep/inputs.hpp"
#include "sweep/settings.hpp"

namespace netkiln {
namespace {

/// The options that decide how an experiment reads its data, by their override paths.
Value reading_options(const Value& tree) {
  Value options = Value::map();
  for (const std::string section : {"dataset", "split", "loss", "model"}) {
    const Value* found = tree.find(section);
    for (const Value& option : found != nullptr ? found->items : std::vector<Value>()) {
      const std::string key = section + '.' + option.key;
      if (section == "dataset" || section == "split" || key == "loss.type" ||
          key == "model.weights") {
        options.set(key, option);
      }
    }
  }
  return options;
}

/// Options that came after the stored run's format are no difference while they have their default.
std::vector<std::string> other_options(const Value& stored, const Value& asked) {
  std::vector<std::string> keys;
  for (const Value& option : stored.items) {
    if (value_text(&option) != value_text(asked.find(option.key))) {
      keys.push_back(option.key);
    }
  }
  for (const Value& option : asked.items) {
    if (option.place.source && stored.find(option.key) == nullptr) {
      keys.push_back(option.key);
    }
  }
  return keys;
}

/// With another value for one of these, the run's columns or classes say nothing of the new ones.
bool changes_columns(const std::string& key) {
  return key == "dataset.type" || key == "dataset.path" || key == "dataset.target" ||
         key == "dataset.categorical" || key == "dataset.labels" || key == "dataset.header";
}

}  // namespace

OlderRuns::OlderRuns(const SweepFolder& folder) {
  for (const std::string& name : folder.run_names()) {
    try {
      const Run run(folder.run(name));
      if (run.info().format < run_format) {
        const Value tree =
            with_recorded_hashes(read_yaml(run.folder() / run_file::config), run.info().provenance);
        readers_.try_emplace(to_flow_yaml(reading_options(tree)), Reader{run, tree});
      }
    } catch (const InputError&) {
      // The table shows a damaged run as failed.
      continue;
    }
  }
}

const Run* OlderRuns::migrate(Value& written, const Value& checked) const {
  const Value asked = reading_options(checked);
  const Run* nearest = nullptr;
  std::vector<std::string> fewest;
  for (const auto& entry : readers_) {
    const auto keys = other_options(reading_options(entry.second.tree), asked);
    if (std::ranges::none_of(keys, changes_columns) &&
        (nearest == nullptr || keys.size() < fewest.size())) {
      nearest = &entry.second.run;
      fewest = keys;
    }
  }
  if (nearest == nullptr) {
    migrate_experiment(readers_.begin()->second.run.info().format, written);
    return nullptr;
  }
  migrate_experiment(*nearest, written);
  if (asked.find("model.weights") != nullptr && std::ranges::count(fewest, "model.weights") == 0) {
    // The original may lie in a run, whose rows and encoding would now count. The copy does not.
    const Value config = nearest->config();
    written.find("model")->set("weights", *config.find("model")->find("weights"));
  }
  return fewest.empty() ? nearest : nullptr;
}

std::optional<std::string> change_of_reading(const Run& run, const Experiment& experiment,
                                             const PreparedData& data) {
  Experiment stored = experiment;
  stored.training =
      check_section<TrainingSection>(*run.config().find("training"), *experiment.registry);
  if (std::optional<std::string> change = change_of_rows(run, stored, data)) {
    return change;
  }
  const auto changes = changes_of_encoding(run, run_encoding(run), data.encoding);
  return changes.empty() ? std::nullopt : std::optional(changes.front());
}

}  // namespace netkiln
