#pragma once

#include <filesystem>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

namespace netkiln {

class HubSnapshot;

/// The files of a pretrained model: a folder as `save_pretrained` writes it, or one commit of a
/// model on the Hugging Face hub, in the standard cache. Copies are cheap, and any thread may use
/// them. A `file` is a name such as "config.json" or "1_Pooling/config.json".
class ModelFiles {
 public:
  /// `from` is a folder if there is one, and otherwise a name on the hub. An empty `revision` is
  /// `main`, which a process asks the hub for once. A whole commit that is cached needs no network.
  /// Throws InputError, or std::runtime_error if the network or the disk fails.
  static ModelFiles open(const std::string& from, const std::string& revision = {});
  /// The same for the folder of a run, which must have saved its model.
  static ModelFiles open_run(const std::string& from);
  /// From now on, and while it exists, this folder serves for that model and revision.
  static void substitute(const std::string& from, const std::string& revision,
                         const std::filesystem::path& folder);
  /// Whether this is written as the hub's names are, such as "timm/resnet18.a1_in1k".
  static bool is_hub_name(const std::string& from);

  /// As it was given.
  const std::string& name() const { return name_; }
  /// 40 digits, or empty for a folder.
  const std::string& commit() const { return commit_; }
  /// Holds the files that have been found so far, under their names.
  const std::filesystem::path& folder() const { return folder_; }

  /// It is a run of netkiln's own.
  bool is_run() const { return !hub_ && has("run.json") && has("config.yaml"); }
  /// Whether the model has the file. It downloads nothing.
  bool has(const std::string& file) const;
  /// Empty if the model has no such file. Fetches it if it must and may.
  std::optional<std::filesystem::path> find(const std::string& file) const;
  std::filesystem::path require(const std::string& file) const;
  /// The parsed file, or null if the model has none.
  nlohmann::json json(const std::string& file) const;
  /// Remembered for a large file, while that is unchanged. Refuses a cached file that is damaged.
  std::string sha256(const std::string& file) const;

  /// "model.safetensors", or its shards, without fetching them. Refuses a model that has only a
  /// pickle, or wants its own code.
  std::vector<std::string> weight_files() const;
  /// All that netkiln may read: the weights, and the small files that describe them.
  std::vector<std::string> all_files() const;
  /// What `find` would download.
  double bytes_to_download(const std::string& file) const;
  /// As the model card names it, such as "apache-2.0". Empty if that is not known.
  std::string licence() const;

 private:
  ModelFiles() = default;

  std::string name_;
  std::string commit_;
  std::filesystem::path folder_;
  /// Null for a folder.
  std::shared_ptr<HubSnapshot> hub_;
};

}  // namespace netkiln
