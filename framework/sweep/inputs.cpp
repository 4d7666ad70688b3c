#include "sweep/inputs.hpp"

#include "archive/experiment_file.hpp"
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
  Value tree = experiment.tree;
  tree.erase("seed");
  tree.find("logging")->erase("checkpoint_every");
  replace_paths(tree);
  return sha256(contents + to_flow_yaml(tree));
}

std::string trial_fingerprint(const std::string& setting_hash, Index seed) {
  return sha256(setting_hash + std::to_string(seed)).substr(0, 12);
}

std::string fingerprint_in(const std::string& trial_name) {
  return trial_name.substr(trial_name.rfind('_') + 1);
}

}  // namespace netkiln
