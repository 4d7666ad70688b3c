#pragma once

#include <filesystem>
#include <string>

namespace netkiln {

/// The standard cache: HF_HUB_CACHE, or `hub` below HF_HOME. It need not exist yet.
std::filesystem::path hub_cache_folder();
/// The variable that forbids asking the hub. Empty if none does.
std::string hub_offline_variable();

/// One file of a model on the hub that HF_ENDPOINT names.
struct HubFile {
  std::string model;
  std::string revision;
  std::string name;

  struct Facts {
    bool exists = false;
    /// Empty only if the file does not exist, and the hub does not say why.
    std::string commit = {};
    /// A large file's SHA-256, or git's SHA-1 of a small one.
    std::string hash = {};
    /// 0 if the hub does not say.
    double bytes = 0;
  };
  /// Throws InputError if the hub refuses the model or the revision, and std::runtime_error if it
  /// gives no answer of use.
  Facts ask() const;
  /// `path` gets the whole file with the right hash, or nothing. Throws std::runtime_error.
  void download_to(const std::filesystem::path& path, const Facts& facts) const;
};

}  // namespace netkiln
