#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace netkiln {

struct PluginFile {
  /// Relative to PluginFiles::root, and never with "..".
  std::string name;
  std::string bytes;
};

/// All that a plugin consists of: a library, or a source and its own headers.
struct PluginFiles {
  std::filesystem::path root;
  /// The library or the source comes first.
  std::vector<PluginFile> files;
  /// Over the files' names and bytes, so a copy has the same one.
  std::string sha256;

  std::filesystem::path path() const { return root / files.front().name; }
  bool is_library() const;
  /// A YAML file of modules, which is no native code.
  bool has_modules() const;
  /// Writes the files below `folder`, and returns the path that an experiment would name. Give
  /// each plugin a folder of its own, since two may have different headers of the same name.
  std::filesystem::path copy_to(const std::filesystem::path& folder) const;
};

/// Absolute, and behind any links to folders, so that ".." in an include means what it would to
/// a compiler.
std::filesystem::path plugin_location(const std::filesystem::path& file);

/// Follows `#include "…"` lines as text, so it is safe on a file that is not trusted.
PluginFiles read_plugin(const std::filesystem::path& file);

/// The files as they were when this process loaded `file`, whatever has been edited since.
/// `file` is one of Experiment::plugins.
const PluginFiles& loaded_plugin(const std::filesystem::path& file);

}  // namespace netkiln
