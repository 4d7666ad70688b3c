#include "data/ancestry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "config/load.hpp"
#include "config/yaml.hpp"
#include "data/windows/text_windows.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

/// By `source_key`.
using SeenBySource = std::map<std::string, std::vector<bool>>;

SeenRows seen_in(const RawData& data, const std::vector<DataFile>& files,
                 const SeenBySource& seen) {
  SeenRows rows;
  const std::array sets{&data.train, &data.validation, &data.test};
  for (std::size_t i = 0; i < sets.size(); ++i) {
    const auto found = seen.find(source_key(*sets[i], files));
    // A dataset may give all its sets one name.
    const bool is_own = i == 0 || sets[i]->source != data.train.source;
    // One series may be read up to another row than before.
    const bool is_one_series = sets[i]->timeline.window > 0 && sets[i]->timeline.starts.size() == 1;
    if (found != seen.end() && is_own &&
        (std::ssize(found->second) == sets[i]->count || is_one_series)) {
      rows[i] = found->second;
      rows[i].resize(sets[i]->count);
    }
  }
  return rows;
}

/// The ancestor's dataset on the files that are here, unless it has none of them.
std::optional<Choice<Dataset>> dataset_here(const Ancestor& ancestor, const Experiment& experiment,
                                            const std::vector<DataFile>& files) {
  Value dataset = ancestor.dataset;
  bool shares_a_file = false;
  for (const DataFile& file : ancestor.files) {
    const auto same = std::ranges::find(files, file.sha256, &DataFile::sha256);
    shares_a_file = shares_a_file || same != files.end();
    if (Value* option = option_at(dataset, file.option)) {
      *option = same != files.end() ? Value{Value::Kind::text, same->path, {}, {}, option->key}
                                    : Value{.key = option->key};
    }
  }
  try {
    const Value checked = check_component(dataset, Kind::dataset, *experiment.registry);
    if (shares_a_file ||
        (files.empty() && to_flow_yaml(checked) == to_flow_yaml(experiment.dataset.value()))) {
      return Choice<Dataset>(checked, *experiment.registry);
    }
  } catch (const InputError&) {
    // Its training file is not here, or it was of a type that this experiment does not have.
    return std::nullopt;
  }
  return std::nullopt;
}

void add_stored_rows(const Ancestor& ancestor, SeenBySource& seen) {
  const Value* also_validation = ancestor.split.find("train_on_validation");
  const bool trained_on_validation =
      also_validation != nullptr && !also_validation->is_null() && also_validation->boolean();
  const std::vector<StoredSet>& sets = ancestor.record.sets;
  for (const StoredSet& set : sets) {
    if (set.rows == 0 || (&set != sets.data() && set.source == sets[0].source)) {
      continue;
    }
    set.for_each_stretch([&](std::size_t part, Index begin, Index end) {
      if (part == 0 || (part == 1 && trained_on_validation)) {
        std::vector<bool>& rows = seen[set.source];
        rows.resize(std::max(set.rows, std::ssize(rows)));
        std::fill(rows.begin() + begin, rows.begin() + end, true);
      }
    });
  }
}

/// A run of format 1 or 2 has no stored split, so its data is read and divided again.
void add_trained_rows(const Ancestor& ancestor, const Choice<Dataset>& dataset,
                      const std::vector<DataFile>& files, SeenBySource& seen) {
  const auto split = check_section<SplitSection>(ancestor.split, dataset.registry());
  std::vector<TargetEncoding> targets = ancestor.encoding.targets;
  DataRequest request{target_kinds(targets), split.group, split.by};
  for (const DataFile& file : files) {
    request.folders.push_back(file.path.parent_path());
  }
  RawData data = open_dataset(dataset, request);
  if (ancestor.encoding.is_language()) {
    data.train = token_rows(data.train, *ancestor.encoding.inputs[0].columns[0]);
  }
  const SeenRows earlier = split.seen_rows == "training" ? seen_in(data, files, seen) : SeenRows();
  const auto nowhere = [](const std::string& /*key*/) { return Place(); };
  std::vector<bool>& rows = seen[source_key(data.train, files)];
  rows.resize(std::max(data.train.count, std::ssize(rows)));
  if (data.train.timeline.window > 0) {
    const TimeDivision division = divide_in_time(split, nowhere, data.train, earlier[0]);
    for (const Stretch& stretch : division[0]) {
      std::fill(rows.begin() + stretch.begin, rows.begin() + stretch.end, true);
    }
    return;
  }
  const RowSets sets = with_targets(data, targets);
  const Division division = divide_rows({split, nowhere, sets, targets, Copies(sets), earlier});
  for (const Index row : division[0]) {
    rows[row] = true;
  }
  if (split.train_on_validation == true && data.validation.source != data.train.source) {
    seen[source_key(data.validation, files)].assign(data.validation.count, true);
  }
}

}  // namespace

SeenRows seen_rows(const Ancestry& ancestry, const Experiment& experiment, const RawData& data,
                   const std::vector<DataFile>& files, std::vector<Diagnostic>& warnings) {
  SeenBySource seen;
  for (const Ancestor& ancestor : ancestry) {
    const auto dataset = dataset_here(ancestor, experiment, files);
    if (dataset && !ancestor.record.sets.empty()) {
      add_stored_rows(ancestor, seen);
    } else if (dataset) {
      add_trained_rows(ancestor, *dataset, files, seen);
    }
  }
  SeenRows rows = seen_in(data, files, seen);
  if (!seen.empty() && std::ranges::all_of(rows, &std::vector<bool>::empty)) {
    warnings.push_back(
        {.message = "the starting weights were trained on other rows made of these files, so the "
                    "rows that 'split' holds out may not be new to them",
         .hint = "rely on a test set that the dataset has of its own",
         .place = experiment.place("model.weights"),
         .severity = "warning"});
  }
  return rows;
}

}  // namespace netkiln
