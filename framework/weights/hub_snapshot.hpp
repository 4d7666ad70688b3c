#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "weights/hub_client.hpp"

namespace netkiln {

/// One commit of a model in the cache that netkiln shares with the hub's standard client.
class HubSnapshot {
 public:
  /// The same object for the same arguments, so that a process sees one commit of a branch.
  static std::shared_ptr<HubSnapshot> open(const std::string& model, const std::string& revision);
  HubSnapshot(std::string model, const std::string& revision);

  const std::string& commit() const { return commit_; }
  std::filesystem::path folder() const { return root_ / "snapshots" / commit_; }

  /// Of a file that is not in `folder`. Empty if the commit has none, or nobody can be asked.
  std::optional<double> size_of(const std::string& file);
  /// Puts a file that the commit has into `folder`, unless it is there.
  void fetch(const std::string& file);
  /// Throws, naming `file`, if the hub may not be asked or has not answered.
  void require_reachable(const std::string& file) const;

 private:
  std::string resolve(const std::string& branch);
  void read_listing();
  /// The start of a hint, if the cache has this model at another revision or under its full name.
  std::string cached_alternative() const;
  /// Null if the hub cannot be asked.
  const HubFile::Facts* ask(const std::string& file, const std::string& revision);

  std::string model_;
  std::filesystem::path root_;
  std::string commit_;
  mutable std::recursive_mutex mutex_;
  std::map<std::string, HubFile::Facts> answers_;
  /// Every file's size, where the standard client has left the commit's listing.
  std::map<std::string, double> listing_;
  /// Why the hub gave no answer. It is not waited for again.
  std::string failure_;
};

}  // namespace netkiln
