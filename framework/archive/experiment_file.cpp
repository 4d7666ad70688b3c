#include "archive/experiment_file.hpp"

#include "archive/bases.hpp"
#include "archive/layout.hpp"
#include "archive/migration.hpp"
#include "archive/origin.hpp"
#include "archive/verify.hpp"
#include "config/load.hpp"
#include "data/computed_encoding.hpp"
#include "data/pretrained_inputs.hpp"

namespace netkiln {
namespace {

namespace fs = std::filesystem;

bool is_run_config(const fs::path& file) {
  return file.filename() == run_file::config && is_run_folder(fs::absolute(file).parent_path());
}

/// Where each of the run's data files was packed, or an empty path.
std::vector<fs::path> packed_data(const Run& run) {
  std::vector<fs::path> paths;
  for (std::size_t i = 0; i < run.info().provenance.data.size(); ++i) {
    // A sweep's copy of that name may be another run's, if this one came after the packing.
    const fs::path packed = run.packed_data(i);
    const bool is_own = packed == run.folder() / packed_data_path(run.info().provenance, i);
    paths.push_back(
        is_own || !file_fault(packed, run.info().provenance.data[i].sha256) ? packed : fs::path());
  }
  return paths;
}

Index values_in_a_row(const Encoding& encoding) {
  Index values = 0;
  for (const InputEncoding& input : encoding.inputs) {
    values += input.shape().size();
  }
  return values;
}

/// The earlier run's encoding, if this experiment's model takes the same inputs and has its heads.
std::optional<Encoding> inherited_encoding(const Experiment& experiment, Encoding earlier) {
  if (!experiment.dataset) {
    double values = 0;
    for (const auto& input : experiment.model.inputs) {
      values += static_cast<double>(input.second.size());
    }
    earlier.targets.clear();
    return values == static_cast<double>(values_in_a_row(earlier)) ? std::optional(earlier)
                                                                   : std::nullopt;
  }
  std::vector<TargetEncoding> targets;
  for (const auto& head : experiment.heads) {
    const auto same = std::ranges::find(earlier.targets, head.first, &TargetEncoding::head);
    if (same == earlier.targets.end() && earlier.targets.size() + experiment.heads.size() > 2) {
      return std::nullopt;
    }
    targets.push_back(same == earlier.targets.end() ? earlier.targets[0] : *same);
  }
  earlier.targets = targets;
  return earlier;
}

}  // namespace

bool is_experiment_file(const fs::path& path) {
  std::error_code absent;
  return fs::is_regular_file(path, absent) && !path.string().ends_with("gz");
}

Value read_experiment_file(const fs::path& file, const std::vector<std::string>& overrides) {
  if (!is_run_config(file)) {
    return read_experiment(file, overrides);
  }
  const Run run(fs::absolute(file).parent_path());
  Value tree = read_experiment(file, {});
  migrate_experiment(run, tree);
  offer_packed_bases(run);
  const std::vector<fs::path> packed = packed_data(run);
  for (std::size_t i = 0; i < packed.size() && tree.find("dataset") != nullptr; ++i) {
    const RecordedFile& recorded = run.info().provenance.data[i];
    Value* option = option_at(*tree.find("dataset"), recorded.option);
    // A path that was edited means another file.
    if (option != nullptr && !packed[i].empty() &&
        fs::path(option->text) / "" == fs::path(recorded.path) / "") {
      option->text = packed[i];
    }
  }
  apply_overrides(tree, overrides);
  return tree;
}

Experiment open_experiment_file(const fs::path& file, const std::vector<std::string>& overrides,
                                const LoadOptions& loading) {
  return open_experiment(read_experiment_file(file, overrides), loading);
}

PreparedData experiment_data(const Experiment& experiment) {
  DataOptions options{.ancestry = ancestry_of(experiment)};
  if (const auto& source = experiment.tree.place.source; source && is_run_config(source->name)) {
    const Run run(source->folder);
    const std::vector<fs::path> packed = packed_data(run);
    Value dataset = experiment.dataset ? experiment.dataset.value() : Value();
    for (std::size_t i = 0; i < packed.size(); ++i) {
      const Value* table = option_at(dataset, run.info().provenance.data[i].table);
      if (packed[i].empty()) {
        continue;
      }
      if (table == nullptr) {
        options.folders.push_back(packed[i].parent_path());
      } else if (std::ranges::count(packed, fs::path(table->text)) > 0) {
        options.image_roots.emplace_back(table->text, packed[i]);
      }
    }
  }
  return prepare_data(experiment, options);
}

Network untrained_network(const Experiment& experiment) {
  const std::string& weights = experiment.model.weights.text;
  const Ancestry ancestry = ancestry_of(weights);
  std::optional<Encoding> encoding =
      ancestry.empty() ? std::nullopt : inherited_encoding(experiment, ancestry.back().encoding);
  if (!encoding) {
    encoding = trains_nothing(experiment) ? computed_encoding(experiment)
                                          : experiment_data(experiment).encoding;
  }
  return restore_network(experiment, with_open_tokenizers(experiment, *encoding), weights);
}

}  // namespace netkiln
