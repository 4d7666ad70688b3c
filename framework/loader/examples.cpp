#include "loader/examples.hpp"

#include <algorithm>
#include <sstream>

#include "config/yaml.hpp"
#include "loader/new_files.hpp"
#include "support/files.hpp"
#include "support/installation.hpp"
#include "support/text.hpp"

namespace netkiln {
namespace {

/// Relative to the share folder.
std::vector<std::filesystem::path> example_files() {
  std::vector<std::filesystem::path> files;
  for (const std::filesystem::path folder : {"experiments", "plugins/examples"}) {
    for (const std::filesystem::path& file : visible_files(share_folder() / folder)) {
      if (file.extension() == ".yaml") {
        files.push_back(folder / file);
      }
    }
  }
  return files;
}

std::string first_sentence_of_comment(const std::string& text) {
  std::string comment;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line) && line.starts_with("# ");) {
    comment += line.substr(2) + ' ';
  }
  return comment.substr(0, std::min(comment.find(". "), comment.find(":  ")));
}

/// Gathers files with those that they name: under `extends`, under `plugins`, or as data.
struct ExampleCopy {
  std::vector<PluginFile> files;

  void add(const std::filesystem::path& name) {
    const std::filesystem::path path = share_folder() / name;
    std::error_code no_path;
    if (name.is_absolute() || *name.begin() == ".." || !is_regular_file(path, no_path) ||
        std::ranges::count(files, name.string(), &PluginFile::name) > 0) {
      return;
    }
    files.push_back({name, read_file(path)});
    if (name.extension() == ".yaml") {
      add_named(read_yaml(path), name.parent_path());
    }
  }

  void add_named(const Value& value, const std::filesystem::path& folder) {
    if (value.is_scalar()) {
      add((folder / value.text).lexically_normal());
    }
    for (const Value& item : value.items) {
      add_named(item, folder);
    }
  }
};

}  // namespace

std::string list_examples() {
  std::vector<std::vector<std::string>> rows;
  for (const std::filesystem::path& file : example_files()) {
    rows.push_back({file.stem(), first_sentence_of_comment(read_file(share_folder() / file))});
  }
  return format_table(rows, "ll");
}

std::vector<std::filesystem::path> copy_examples(const std::vector<std::string>& names,
                                                 const std::filesystem::path& folder) {
  ExampleCopy copy;
  std::vector<std::string> known;
  std::vector<std::filesystem::path> experiments;
  for (const std::filesystem::path& file : example_files()) {
    known.push_back(file.stem());
    if (names.empty() || std::ranges::count(names, known.back()) > 0) {
      copy.add(file);
      experiments.push_back(folder / file);
    }
  }
  for (const std::string& name : names) {
    if (std::ranges::count(known, name) == 0) {
      throw InputError("there is no example '" + name + "'", suggest(name, known));
    }
  }
  write_new_files(copy.files, folder);
  return experiments;
}

}  // namespace netkiln
