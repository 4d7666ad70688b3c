#include "weights/model_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <netkiln/error.hpp>
#include <set>
#include <sstream>

#include "support/file_survey.hpp"
#include "support/files.hpp"
#include "support/json.hpp"
#include "support/messages.hpp"
#include "weights/hub_names.hpp"
#include "weights/hub_snapshot.hpp"

namespace netkiln {
namespace {

constexpr const char* whole_weights_file = "model.safetensors";
constexpr const char* shard_index_file = "model.safetensors.index.json";

/// Names of files come from the model's own, and must not lead out of its folder.
void require_name_within(const std::string& file, const std::string& model) {
  if (!is_path_within(file)) {
    throw InputError(
        fmt::format("{} names the file {}, which is not within it", model, in_quotes(file)),
        "the model is damaged, or not to be trusted");
  }
}

std::string hash_of_model_file(const std::filesystem::path& path) {
  static std::mutex mutex;
  static std::map<std::string, std::string> large_by_stamp;
  FileSurvey survey(path);
  if (survey.size().bytes < 8e6) {
    return survey.sha256();
  }
  const std::lock_guard lock(mutex);
  std::string& hash = large_by_stamp[survey.stamp()];
  if (hash.empty()) {
    hash = survey.recalled_sha256();
  }
  return hash;
}

struct Substitutes {
  std::mutex mutex;
  std::map<std::pair<std::string, std::string>, std::filesystem::path> folders;
};

Substitutes& model_substitutes() {
  static Substitutes all;
  return all;
}

std::filesystem::path substitute_for(const std::string& from, const std::string& revision) {
  const std::lock_guard lock(model_substitutes().mutex);
  return model_substitutes().folders[{from, revision}];
}

}  // namespace

void ModelFiles::substitute(const std::string& from, const std::string& revision,
                            const std::filesystem::path& folder) {
  const std::lock_guard lock(model_substitutes().mutex);
  model_substitutes().folders[{from, revision}] = folder;
}

bool ModelFiles::is_hub_name(const std::string& from) { return is_repository_name(from); }

ModelFiles ModelFiles::open(const std::string& from, const std::string& revision) {
  ModelFiles files;
  files.name_ = from;
  std::error_code unreadable;
  if (const std::filesystem::path folder = substitute_for(from, revision);
      std::filesystem::is_directory(folder, unreadable)) {
    files.commit_ = revision;
    files.folder_ = folder;
  } else if (std::filesystem::is_directory(from, unreadable)) {
    files.folder_ = std::filesystem::absolute(from);
    if (!revision.empty()) {
      throw InputError(fmt::format("'{}' is a folder, which has no revision", from),
                       "leave `revision` out, or rename the folder if the hub's model is meant");
    }
  } else if (std::filesystem::exists(from, unreadable) || !is_hub_name(from)) {
    throw InputError(
        fmt::format("'{}' is neither a folder nor the name of a model on the hub", from),
        "give the folder that holds config.json, or a name such as timm/resnet18.a1_in1k");
  } else {
    files.hub_ = HubSnapshot::open(from, revision.empty() ? "main" : revision);
    files.commit_ = files.hub_->commit();
    files.folder_ = files.hub_->folder();
  }
  if (!files.is_run()) {
    files.require("config.json");
  }
  return files;
}

ModelFiles ModelFiles::open_run(const std::string& from) {
  ModelFiles files;
  files.name_ = from;
  std::error_code unreadable;
  files.folder_ = substitute_for(from, "");
  if (!std::filesystem::is_directory(files.folder_, unreadable)) {
    files.folder_ = from;
  }
  if (!files.is_run() || !files.has(whole_weights_file)) {
    throw InputError(fmt::format("'{}' is not the folder of a run that has saved its model", from),
                     "train that first, with --out naming this folder; of a sweep, name one run");
  }
  return files;
}

bool ModelFiles::has(const std::string& file) const {
  require_name_within(file, name_);
  std::error_code unreadable;
  return std::filesystem::exists(folder_ / file, unreadable) || (hub_ && hub_->size_of(file));
}

std::optional<std::filesystem::path> ModelFiles::find(const std::string& file) const {
  if (!has(file)) {
    return std::nullopt;
  }
  if (hub_) {
    hub_->fetch(file);
  }
  return folder_ / file;
}

std::filesystem::path ModelFiles::require(const std::string& file) const {
  if (const auto path = find(file)) {
    return *path;
  }
  if (hub_) {
    hub_->require_reachable(file);
  }
  throw InputError(fmt::format("the model '{}' has no {}", name_, shown(file)),
                   "netkiln reads a model as the `save_pretrained` of transformers writes it");
}

nlohmann::json ModelFiles::json(const std::string& file) const {
  const auto path = find(file);
  if (!path) {
    return nullptr;
  }
  const std::string text = read_file(*path);
  try {
    return parse_json<nlohmann::json>(text);
  } catch (const std::exception& error) {
    throw file_error(*path, 0, "this is not JSON: " + json_cause(error),
                     hub_ ? "delete it, so that it is downloaded again" : "save the model again");
  }
}

std::string ModelFiles::sha256(const std::string& file) const {
  const std::filesystem::path path = require(file);
  std::string hash = hash_of_model_file(path);
  if (hub_) {
    std::error_code is_no_link;
    const std::string blob = std::filesystem::read_symlink(path, is_no_link).filename();
    if (is_hexadecimal(blob, sha256_digits) && blob != hash) {
      throw InputError(fmt::format("the cached {} of {} is damaged", file, name_),
                       fmt::format("delete '{}', so that it is downloaded again",
                                   std::filesystem::canonical(path).string()));
    }
  }
  return hash;
}

std::vector<std::string> ModelFiles::weight_files() const {
  if (json("config.json").contains("auto_map")) {
    throw InputError(
        fmt::format("the model '{}' wants its own code (`auto_map` in config.json), and netkiln "
                    "runs nothing from the hub",
                    name_),
        "choose another model, or write its layers as a family (see docs/families.md)");
  }
  if (has(whole_weights_file)) {
    return {whole_weights_file};
  }
  if (const nlohmann::json index = json(shard_index_file); !index.is_null()) {
    std::set<std::string> shards;
    for (const auto& shard : index.contains("weight_map") ? index["weight_map"] : nullptr) {
      const std::string file = shard.is_string() ? shard.get<std::string>() : "";
      require_name_within(file, name_);
      shards.insert(file);
    }
    if (shards.empty()) {
      throw file_error(folder_ / shard_index_file, 0, "its `weight_map` names no file",
                       "save the model again");
    }
    return {shards.begin(), shards.end()};
  }
  if (has("pytorch_model.bin") || has("pytorch_model.bin.index.json")) {
    throw InputError(
        fmt::format("the model '{}' has its weights only as a pickle (pytorch_model.bin), which "
                    "can run code when it is read",
                    name_),
        fmt::format("if you trust it, convert it in Python, and give that folder: "
                    "AutoModel.from_pretrained('{0}').save_pretrained('converted'), and the same "
                    "for its AutoTokenizer or AutoImageProcessor",
                    name_));
  }
  return {require(whole_weights_file).filename()};
}

std::vector<std::string> ModelFiles::all_files() const {
  if (is_run()) {
    std::vector<std::string> files{"run.json"};
    const nlohmann::json listed = json("run.json").value("files", nlohmann::json::object());
    for (const auto& entry : listed.items()) {
      // Its model, and which rows that and its ancestors were trained on.
      const std::filesystem::path file = entry.key();
      if (file.has_parent_path() ? file.filename() == "origin.json"
                                 : file.extension() != ".jsonl") {
        files.push_back(file);
      }
    }
    return files;
  }
  std::vector<std::string> described{"config.json",
                                     "generation_config.json",
                                     "preprocessor_config.json",
                                     "tokenizer.json",
                                     "tokenizer_config.json",
                                     "special_tokens_map.json",
                                     "chat_template.jinja",
                                     "modules.json",
                                     "sentence_bert_config.json",
                                     "config_sentence_transformers.json",
                                     shard_index_file};
  std::vector<std::string> files = weight_files();
  for (const auto& module : json("modules.json")) {
    if (module.contains("path") && module["path"].is_string() &&
        !module["path"].get<std::string>().empty()) {
      described.push_back(module["path"].get<std::string>() + "/config.json");
    }
  }
  std::erase_if(described, [this](const std::string& file) { return !has(file); });
  files.insert(files.begin(), described.begin(), described.end());
  return files;
}

double ModelFiles::bytes_to_download(const std::string& file) const {
  std::error_code unreadable;
  const bool is_wanted = hub_ && has(file) && !std::filesystem::exists(folder_ / file, unreadable);
  return is_wanted ? hub_->size_of(file).value_or(0) : 0;
}

std::string ModelFiles::licence() const {
  std::istringstream card;
  try {
    card.str(read_file(require("README.md")));
  } catch (const InputError&) {
    return {};
  }
  // The card begins with YAML between two lines of dashes.
  std::string line;
  if (!std::getline(card, line) || !line.starts_with("---")) {
    return {};
  }
  while (std::getline(card, line) && !line.starts_with("---")) {
    if (constexpr std::string_view key = "license:"; line.starts_with(key)) {
      line.erase(0, key.size());
      if (line.find_first_not_of(" \r") == std::string::npos) {
        std::getline(card, line);
      }
      std::erase_if(line, [](char c) {
        return std::string_view(" \r\"'[]").find(c) != std::string_view::npos;
      });
      return shown(line.substr(line.starts_with('-') ? 1 : 0));
    }
  }
  return {};
}

}  // namespace netkiln
