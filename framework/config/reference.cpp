#include "config/reference.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "config/experiment.hpp"
#include "config/scalars.hpp"
#include "config/tree.hpp"
#include "config/yaml.hpp"
#include "formula/language/library.hpp"
#include "support/text.hpp"

namespace netkiln {
namespace {

struct ExtendsKey {
  std::vector<Path> extends;

  static void describe(Spec<ExtendsKey>& spec) {
    spec.option("extends", &ExtendsKey::extends, "Files to start from. Later ones win.");
  }
};

/// A section or a component.
struct Topic {
  std::string name;
  /// "section", or the component's kind.
  std::string group;
  Description description;
  std::string origin = {};
};

void add_sections(const std::vector<Option>& options, const std::string& prefix,
                  std::vector<Topic>& topics) {
  for (const Option& option : options) {
    const OptionType& type = option.type.element.empty() ? option.type : option.type.element[0];
    if (type.form == OptionType::Form::section) {
      topics.push_back({prefix + option.name, "section", {option.help, type.fields}});
      add_sections(type.fields, prefix + option.name + '.', topics);
    }
  }
}

/// Sections first, then each kind's components in alphabetical order.
std::vector<Topic> all_topics(const Registry& registry) {
  std::vector<Topic> topics{
      {"experiment", "section", {Spec<Experiment>::collect().summary, file_keys()}}};
  add_sections(file_keys(), "", topics);
  for (const Kind kind : all_kinds) {
    if (const Description keys = placement_of(kind); !keys.options.empty()) {
      topics.push_back({kind_name(kind), "section", keys});
      add_sections(keys.options, kind_name(kind) + '.', topics);
    }
  }
  for (const Kind kind : all_kinds) {
    for (const std::string& name : registry.names(kind)) {
      const Registration& component = *registry.find(kind, name);
      topics.push_back({name, kind_name(kind), component.description, component.origin});
    }
  }
  return topics;
}

bool names_group(const std::string& word, const std::string& group) {
  return word == group || word == plural_of(group);
}

/// Empty where there is none.
std::string default_text(const Option& option) {
  const bool has_none = option.is_required || option.default_value.is_null() ||
                        option.type.form == OptionType::Form::section;
  return has_none ? "" : to_flow_yaml(option.default_value);
}

std::string topic_text(const Topic& topic) {
  std::string text =
      fmt::format("{} ({}{})\n  {}\n", topic.name, topic.group,
                  topic.origin.empty() ? "" : ", from " + topic.origin, topic.description.summary);
  for (const Option& option : topic.description.options) {
    const std::string preset = default_text(option);
    text += fmt::format("\n  {}: {}{}{}\n      {}\n", option.name,
                        accepted_text(option.type, option), option.is_required ? " (required)" : "",
                        preset.empty() ? "" : " (default " + preset + ')', option.help);
  }
  if (topic.group == "layer") {
    text += "\n  'netkiln describe layer' shows the keys that every layer takes.\n";
  }
  return text;
}

/// Outside code spans `<` and `*` would be markup, and `|` ends a cell even inside one.
std::string markdown_text(const std::string& text) {
  std::string escaped;
  bool in_code = false;
  for (const char symbol : text) {
    in_code = in_code != (symbol == '`');
    escaped += symbol == '|' || (!in_code && (symbol == '<' || symbol == '*')) ? "\\" : "";
    escaped += symbol;
  }
  return escaped;
}

std::string topic_markdown(const Topic& topic) {
  std::string text =
      fmt::format("\n### `{}`\n\n{}\n", topic.name, markdown_text(topic.description.summary));
  if (!topic.description.options.empty()) {
    text += "\n| key | takes | default | meaning |\n|---|---|---|---|\n";
  }
  for (const Option& option : topic.description.options) {
    const std::string preset = default_text(option);
    text += fmt::format(
        "| `{}` | {} | {}{} | {} |\n", option.name,
        markdown_text(accepted_text(option.type, option)), option.is_required ? "required" : "",
        preset.empty() ? "" : markdown_text('`' + preset + '`'), markdown_text(option.help));
  }
  return text;
}

}  // namespace

std::vector<Option> file_keys() {
  std::vector<Option> keys = Spec<Experiment>::collect().options;
  keys.insert(keys.begin() + 1, Spec<ExtendsKey>::collect().options.front());
  return keys;
}

std::string list_components(const Registry& registry, const std::string& kind) {
  std::vector<std::string> kinds;
  std::vector<std::string> tables;
  for (const Kind each : all_kinds) {
    kinds.push_back(kind_name(each));
    if (!kind.empty() && !names_group(kind, kinds.back())) {
      continue;
    }
    std::vector<std::vector<std::string>> rows;
    for (const std::string& name : registry.names(each)) {
      const Registration& component = *registry.find(each, name);
      rows.push_back({"  " + name, component.description.summary +
                                       (component.origin.empty() ? "" : " (plugin)")});
    }
    tables.push_back(plural_of(kinds.back()) + ":\n" + format_table(rows, "ll"));
  }
  if (tables.empty()) {
    throw InputError("there is no kind '" + kind + "'", suggest(kind, kinds));
  }
  return joined(tables, "\n");
}

std::string describe_topic(const Registry& registry, const std::string& name) {
  if (name == "functions") {
    return joined(formula::function_signatures(), "\n") + '\n';
  }
  std::vector<std::string> names{"functions"};
  std::vector<std::string> texts;
  for (const Topic& topic : all_topics(registry)) {
    names.push_back(split_key_path(topic.name).back());
    if (name == topic.name || name == names.back()) {
      texts.push_back(topic_text(topic));
    }
  }
  if (!texts.empty()) {
    return joined(texts, "\n");
  }
  if (std::ranges::any_of(all_kinds,
                          [&](Kind kind) { return names_group(name, kind_name(kind)); })) {
    return list_components(registry, name);
  }
  const std::string hint = suggest(name, names);
  throw InputError("there is no component or section '" + name + "'",
                   hint.ends_with('?') ? hint : "'netkiln list' shows the components");
}

std::string reference_markdown(const Registry& registry) {
  std::string contents;
  std::string body;
  std::string group;
  for (const Topic& topic : all_topics(registry)) {
    if (topic.group != group) {
      group = topic.group;
      std::string heading = plural_of(group);
      contents += fmt::format("\n- [{0}](#{0}): ", heading);
      heading.front() += 'A' - 'a';
      body += "\n## " + heading + '\n';
    } else {
      contents += ", ";
    }
    contents += '`' + topic.name + '`';
    body += topic_markdown(topic);
  }
  return "# Sections and components\n\n"
         "Every key of an [experiment file](reference/experiments.md). `netkiln describe NAME` "
         "shows one "
         "entry, and\n`netkiln describe --markdown` writes this page from the declarations in the "
         "source.\n" +
         contents + '\n' + body;
}

}  // namespace netkiln
