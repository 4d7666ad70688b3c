#include "sweep/inputs.hpp"

#include "archive/experiment_file.hpp"
#include "config/load.hpp"
#include "config/yaml.hpp"
#include "loader/plugin_files.hpp"
#include "support/hash.hpp"

namespace netkiln {

const PreparedData& TrialInputs::data(const Experiment& experiment) {
  if (std::string key = data_key(experiment); !data_ || key != key_) {
    data_.reset();
    data_ = experiment_data(experiment);
    key_ = std::move(key);
  }
  return *data_;
}

void TrialInputs::replace_paths(Value& tree) {
  for (Value& item : tree.items) {
    replace_paths(item);
  }
  if (tree.kind == Value::Kind::path && std::filesystem::exists(tree.text)) {
    if (!file_hashes_.contains(tree.text)) {
      file_hashes_[tree.text] = sha256_of_path(tree.text);
    }
    tree.text = file_hashes_.at(tree.text);
  }
}

std::string TrialInputs::setting_hash(const Experiment& experiment) {
  std::string contents;
  for (const DataFile& file : data(experiment).files) {
    file_hashes_[file.path] = file.sha256;
    contents += file.sha256;
  }
  for (const Path& plugin : experiment.plugins) {
    file_hashes_[plugin.text] = loaded_plugin(plugin.text).sha256;
  }
  return tree_hash(contents, experiment.tree);
}

std::string TrialInputs::fingerprint_of(const Run& run,
                                        const std::shared_ptr<const Registry>& registry) {
  const Provenance& provenance = run.info().provenance;
  std::string contents;
  for (const RecordedFile& file : provenance.data) {
    contents += file.sha256;
  }
  try {
    const Experiment experiment = check_experiment(run.config(), registry);
    return trial_fingerprint(tree_hash(contents, with_recorded_hashes(experiment.tree, provenance)),
                             experiment.seed);
  } catch (const InputError&) {
    return {};
  }
}

std::string TrialInputs::tree_hash(const std::string& data_hashes, Value tree) {
  tree.erase("seed");
  tree.find("logging")->erase("checkpoint_every");
  replace_paths(tree);
  return sha256(data_hashes + to_flow_yaml(tree));
}

Value with_recorded_hashes(Value tree, const Provenance& provenance) {
  const auto replace = [&tree](const std::string& key, const RecordedFile& file) {
    if (Value* option = option_at(tree, key)) {
      option->text = file.sha256;
    }
  };
  for (const RecordedFile& file : provenance.data) {
    replace("dataset." + file.option, file);
  }
  for (const RecordedFile& file : provenance.weights) {
    replace(file.option, file);
  }
  for (std::size_t i = 0; i < provenance.plugins.size(); ++i) {
    replace("plugins." + std::to_string(i), provenance.plugins[i]);
  }
  return tree;
}

std::string trial_fingerprint(const std::string& setting_hash, Index seed) {
  return sha256(setting_hash + std::to_string(seed)).substr(0, 12);
}

std::string fingerprint_in(const std::string& trial_name) {
  return trial_name.substr(trial_name.rfind('_') + 1);
}

}  // namespace netkiln
