#include <fmt/format.h>

#include <algorithm>

#include "config/anchors.hpp"
#include "config/load.hpp"
#include "config/merge.hpp"
#include "config/tree.hpp"
#include "config/yaml_reader.hpp"

namespace netkiln {
namespace {

std::vector<Value> paths_under(const Value& tree, const std::string& key) {
  const Value* entry = tree.find(key);
  std::vector<Value> paths = entry != nullptr ? as_list(*entry) : std::vector<Value>();
  for (Value& path : paths) {
    if (!path.is_scalar() || path.text.empty()) {
      throw InputError(fmt::format("'{}' takes paths, but found {}", key, found_text(path)),
                       "write a file's path, or a list of them", path.place);
    }
    path = absolute_path(path);
  }
  return paths;
}

/// The name that messages give an extended file: relative if the extending file's name is.
std::filesystem::path shown_path(const Value& path) {
  const std::filesystem::path file = path.text;
  return path.place.source->name.starts_with('/')
             ? file
             : file.lexically_proximate(std::filesystem::current_path());
}

/// Reads a file with all that it extends, under one set of limits.
class ExtendsReader {
 public:
  explicit ExtendsReader(Problems& problems) : problems_(&problems) {}

  Value read(Source source, const Place& named_at) {
    chain_.emplace_back(source.name);
    Value own = read_alone(std::move(source), named_at);
    Value tree{.kind = Value::Kind::map, .place = {own.place.source}};
    std::vector<std::string> dropped;
    for (const Value& path : paths_under(own, "extends")) {
      refuse_circle(shown_path(path), path.place);
      Value base = read(read_named(shown_path(path), path.place), path.place);
      base.erase("name");
      merge_value(tree, std::move(base), "", dropped);
    }
    chain_.pop_back();
    own.erase("extends");
    const Value extended = tree;
    merge_value(tree, std::move(own), "", dropped);
    refuse_stale_aliases(extended, tree);
    return tree;
  }

 private:
  void refuse_circle(const std::filesystem::path& file, const Place& named_at) const {
    std::vector<std::string> circle;
    for (const auto& earlier : chain_) {
      if (std::error_code missing;
          !circle.empty() || std::filesystem::equivalent(earlier, file, missing)) {
        circle.push_back(earlier.string());
      }
    }
    if (!circle.empty()) {
      circle.push_back(file.string());
      throw InputError("'extends' goes in a circle: " + joined(circle, " -> "),
                       "remove one of these links", named_at);
    }
  }

  static Source read_named(const std::filesystem::path& file, const Place& named_at) {
    try {
      return read_source(file);
    } catch (const InputError& error) {
      const Diagnostic& cause = error.diagnostics().front();
      if (cause.place.source) {
        throw;
      }
      throw InputError(cause.message, "a path starts from the folder of the file that writes it",
                       named_at);
    }
  }

  Value read_alone(Source text, const Place& named_at) {
    if (++files_ > limits::files) {
      throw InputError(
          fmt::format("'extends' reaches more than the limit of {} files, counting repeats",
                      limits::files),
          "extend each file once", named_at);
    }
    const SourcePointer source = clean_source(std::move(text));
    bytes_ += std::ssize(source->text);
    if (bytes_ > limits::bytes) {
      throw too_large(named_at);
    }
    Value tree = parse_document(source, 0, used_, *problems_);
    if (tree.is_null()) {
      throw InputError("the file is empty", "'netkiln init' writes an experiment", {source});
    }
    if (!tree.is_map()) {
      throw InputError("an experiment is a map of keys, but found " + found_text(tree),
                       "write lines such as 'dataset: mnist', with a space after the colon",
                       tree.place);
    }
    return tree;
  }

  std::vector<std::filesystem::path> chain_;
  Problems* problems_;
  TreeSize used_;
  Index files_ = 0;
  Index bytes_ = 0;
};

/// A tree that could not be read cleanly never reaches the checker, yet its other mistakes should
/// be told at once. Without its plugins loaded, their components would count as mistakes.
void add_other_mistakes(const Value& tree, Problems& problems) {
  problems.attempt([&tree] {
    if (plugin_paths(tree).empty()) {
      check_experiment(tree, builtin_registry());
    }
  });
}

}  // namespace

Value read_experiment(const std::filesystem::path& file,
                      const std::vector<std::string>& overrides) {
  return read_experiment_text(read_source(file), overrides);
}

Value read_experiment_text(Source source, const std::vector<std::string>& overrides) {
  const std::filesystem::path file = source.name;
  Problems problems;
  Value tree = ExtendsReader(problems).read(std::move(source), {});
  problems.attempt([&] { apply_overrides(tree, overrides); });
  if (const Value* name = tree.find("name"); name == nullptr || name->is_null()) {
    tree.set("name", Value::of_text(file.stem().string()));
  }
  if (problems.count() > 0) {
    add_other_mistakes(tree, problems);
  }
  problems.throw_any();
  return tree;
}

std::vector<Value> plugin_paths(const Value& tree) { return paths_under(tree, "plugins"); }

}  // namespace netkiln
