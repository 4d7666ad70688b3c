#pragma once

#include <netkiln/registry.hpp>
#include <string>

/// What users are told of sections and components, all of it made from their declarations.
namespace netkiln {

/// Names and summaries, of one kind or, if `kind` is empty, of all.
std::string list_components(const Registry& registry, const std::string& kind);

/// The options of every section and component that has this name. Throws InputError if none has.
std::string describe_topic(const Registry& registry, const std::string& name);

/// docs/components.md.
std::string reference_markdown(const Registry& registry);

/// A JSON Schema (draft 7) of experiment files, and of the pieces that they extend.
std::string experiment_schema(const Registry& registry);

/// An experiment's keys with `extends`, which is gone by the time that a tree is checked.
std::vector<Option> file_keys();

}  // namespace netkiln
