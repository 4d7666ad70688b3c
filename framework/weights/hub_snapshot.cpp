#include "weights/hub_snapshot.hpp"

#include <fmt/format.h>

#include <netkiln/error.hpp>
#include <netkiln/host.hpp>
#include <stdexcept>

#include "support/file_lock.hpp"
#include "support/files.hpp"
#include "support/json.hpp"
#include "support/messages.hpp"
#include "support/text.hpp"
#include "weights/hub_names.hpp"

namespace netkiln {
namespace {

namespace fs = std::filesystem;

bool is_in_hub_cache(const fs::path& path) {
  std::error_code unreadable;
  return fs::exists(path, unreadable);
}

/// For what only saves asking again. A cache that many share may be read-only.
void try_to_record(const fs::path& path, const std::string& text) {
  try {
    fs::create_directories(path.parent_path());
    write_file(path, text);
  } catch (const std::runtime_error&) {
    return;
  }
}

void link_to_blob(const fs::path& link, const fs::path& blob) {
  fs::create_directories(link.parent_path());
  if (is_in_hub_cache(link)) {
    return;
  }
  // A link may be left whose blob was deleted.
  fs::remove(link);
  std::error_code failure;
  fs::create_symlink(blob.lexically_relative(link.parent_path()), link, failure);
  if (failure && !is_in_hub_cache(link)) {
    // Some file systems have no links.
    fs::rename(blob, link);
  }
}

}  // namespace

std::shared_ptr<HubSnapshot> HubSnapshot::open(const std::string& model,
                                               const std::string& revision) {
  static std::mutex mutex;
  static std::map<std::string, std::shared_ptr<HubSnapshot>> opened;
  const std::lock_guard lock(mutex);
  auto& snapshot = opened[fmt::format("{} {} {}", model, revision, hub_cache_folder().string())];
  // What could not be had is tried again, for a host program that goes on.
  if (!snapshot || !is_in_hub_cache(snapshot->folder() / "config.json")) {
    snapshot = std::make_shared<HubSnapshot>(model, revision);
  }
  return snapshot;
}

HubSnapshot::HubSnapshot(std::string model, const std::string& revision)
    : model_(std::move(model)) {
  if (!is_path_within(revision)) {
    throw InputError(fmt::format("{} is no revision of {}", in_quotes(revision), model_),
                     "give a branch, a tag or all 40 digits of a commit");
  }
  std::string name = "models--" + model_;
  if (const auto slash = name.find('/'); slash != std::string::npos) {
    name.replace(slash, 1, "--");
  }
  root_ = hub_cache_folder() / name;
  commit_ = is_hexadecimal(revision, sha1_digits) ? revision : resolve(revision);
  read_listing();
}

std::string HubSnapshot::resolve(const std::string& branch) {
  const fs::path ref = root_ / "refs" / branch;
  std::string cached = is_in_hub_cache(ref) ? read_file(ref).substr(0, sha1_digits) : "";
  const HubFile::Facts* facts = nullptr;
  try {
    facts = ask("config.json", branch);
  } catch (const InputError& refusal) {
    if (!is_hexadecimal(cached, sha1_digits)) {
      throw;
    }
    failure_ = refusal.diagnostics()[0].message;
    warn(failure_ + ", so the cached files are used");
  }
  if (facts != nullptr && !facts->commit.empty()) {
    if (facts->commit != cached) {
      try_to_record(ref, facts->commit);
    }
    return facts->commit;
  }
  if (is_hexadecimal(cached, sha1_digits)) {
    return cached;
  }
  require_reachable("config.json");
  throw InputError(fmt::format("there is no folder '{}', and the hub has no such model", model_),
                   "check the name; for a private model, set HF_TOKEN");
}

void HubSnapshot::read_listing() {
  const fs::path path = root_ / "trees" / (commit_ + ".json");
  try {
    const auto tree = parse_json<nlohmann::json>(is_in_hub_cache(path) ? read_file(path) : "{}");
    if (tree.value("format_version", 0) == 1) {
      for (const auto& entry : tree.at("files").items()) {
        listing_[entry.key()] = entry.value().value("size", 0.0);
      }
    }
  } catch (const std::exception&) {
    listing_.clear();
  }
}

const HubFile::Facts* HubSnapshot::ask(const std::string& file, const std::string& revision) {
  if (!answers_.contains(file) && failure_.empty() && hub_offline_variable().empty()) {
    try {
      answers_[file] = HubFile{model_, revision, file}.ask();
    } catch (const std::runtime_error& error) {
      failure_ = error.what();
      if (is_in_hub_cache(root_ / "snapshots")) {
        warn(fmt::format("cannot ask the hub about {} ({}), so only its cached files are used",
                         model_, failure_));
      }
    }
  }
  const auto answer = answers_.find(file);
  return answer == answers_.end() ? nullptr : &answer->second;
}

std::string HubSnapshot::cached_alternative() const {
  if (is_in_hub_cache(root_ / "snapshots")) {
    return is_in_hub_cache(folder()) ? "" : "leave out 'revision' to take the cached one, or ";
  }
  const std::string ending = "--" + model_.substr(model_.find('/') + 1);
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator(root_.parent_path(), unreadable)) {
    const std::string name = entry.path().filename();
    if (constexpr std::string_view start = "models--"; name.starts_with(start) &&
                                                       name.ends_with(ending) &&
                                                       name.size() > start.size() + ending.size()) {
      return fmt::format(
          "write {}/{}, which is cached, or ",
          shown(name.substr(start.size(), name.size() - start.size() - ending.size())),
          ending.substr(2));
    }
  }
  return "";
}

void HubSnapshot::require_reachable(const std::string& file) const {
  const std::lock_guard lock(mutex_);
  const std::string lack =
      fmt::format("the cache in '{}' has no {} of {}{}", root_.parent_path().string(), shown(file),
                  model_, commit_.empty() ? "" : " at the revision " + commit_);
  const std::string remedy =
      fmt::format("{}run `netkiln download {}{}` on a machine with a network and copy that folder",
                  cached_alternative(), model_, commit_.empty() ? "" : " --revision " + commit_);
  if (const std::string variable = hub_offline_variable(); !variable.empty()) {
    throw InputError(fmt::format("{}, and {} forbids a download", lack, variable),
                     fmt::format("{}, or unset {}", remedy, variable));
  }
  if (!failure_.empty()) {
    throw std::runtime_error(fmt::format(
        "{}, and the hub cannot be asked: {}\n  check HF_ENDPOINT and the network, or {}", lack,
        failure_, remedy));
  }
}

std::optional<double> HubSnapshot::size_of(const std::string& file) {
  const std::lock_guard lock(mutex_);
  if (!listing_.empty()) {
    const auto listed = listing_.find(file);
    return listed == listing_.end() ? std::nullopt : std::optional(listed->second);
  }
  const fs::path mark_of_absence = root_ / ".no_exist" / commit_ / file;
  const HubFile::Facts* facts = is_in_hub_cache(mark_of_absence) ? nullptr : ask(file, commit_);
  if (facts != nullptr && facts->exists) {
    return facts->bytes;
  }
  if (facts != nullptr && facts->commit == commit_) {
    try_to_record(mark_of_absence, "");
  }
  if (facts == nullptr && !answers_.empty() && !is_in_hub_cache(mark_of_absence)) {
    // The network has failed midway, and the model may well have the file.
    require_reachable(file);
  }
  return std::nullopt;
}

void HubSnapshot::fetch(const std::string& file) {
  const std::lock_guard lock(mutex_);
  if (is_in_hub_cache(folder() / file)) {
    return;
  }
  failure_.clear();
  const HubFile::Facts* facts = ask(file, commit_);
  require_reachable(file);
  if (facts == nullptr || !facts->exists) {
    throw InputError(fmt::format("the hub no longer has {} of {}", shown(file), model_));
  }
  const fs::path blob = root_ / "blobs" / facts->hash;
  const fs::path locks = root_.parent_path() / ".locks" / root_.filename();
  try {
    fs::create_directories(blob.parent_path());
    fs::create_directories(locks);
    const FileLock only_writer = FileLock::wait_for(locks / (facts->hash + ".lock"));
    if (!is_in_hub_cache(blob) && !is_in_hub_cache(folder() / file)) {
      if (facts->bytes >= 1e6) {
        note(fmt::format("downloading {} of {} ({})", file, model_, format_bytes(facts->bytes)));
      }
      HubFile{model_, commit_, file}.download_to(blob, *facts);
    }
    link_to_blob(folder() / file, blob);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(
        fmt::format("cannot download {} of {}: {}\n  nothing of it was kept; try again, or choose "
                    "another cache with HF_HOME",
                    shown(file), model_, error.what()));
  }
}

}  // namespace netkiln
