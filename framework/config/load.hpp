#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "config/experiment.hpp"

namespace netkiln {

/// Every component that comes with netkiln.
std::shared_ptr<Registry> builtin_registry();

/// An experiment file with `extends` merged and the overrides applied, not yet checked.
Value read_experiment(const std::filesystem::path& file, const std::vector<std::string>& overrides);
/// The same for one that is in no file.
Value read_experiment_text(Source source, const std::vector<std::string>& overrides);

/// Applies `KEY=VALUE` overrides to a tree, checked or not.
void apply_overrides(Value& tree, const std::vector<std::string>& overrides);

/// `KEY=VALUE` as a value whose `key` is the whole dotted path.
Value parse_override(const std::string& text);
/// Applies such values, which keep their places, and so the folder that their paths start from.
/// Returns a line for each change of type that dropped options; `apply_overrides` prints those.
std::vector<std::string> apply_settings(Value& tree, const std::vector<Value>& settings);

/// The `plugins` of an unchecked tree, as absolute paths with their places.
std::vector<Value> plugin_paths(const Value& tree);

/// Checks a tree and fills in its defaults. Throws one InputError with every independent mistake.
Experiment check_experiment(const Value& tree, std::shared_ptr<const Registry> registry);
/// The same for one component that stands alone. The result is a map with `type`.
Value check_component(const Value& component, Kind kind, const Registry& registry);
/// The same for any one option.
Value check_option(const Value& given, const Option& option, const Registry& registry);

template <class Section>
Section check_section(const Value& given, const Registry& registry) {
  return OptionTraits<Section>::read(
      check_option(given, {.name = "section", .type = OptionTraits<Section>::type()}, registry),
      registry);
}

}  // namespace netkiln
