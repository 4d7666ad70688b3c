#include "config/modules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "config/load.hpp"
#include "config/module_layer.hpp"
#include "config/problems.hpp"
#include "config/tree.hpp"
#include "config/vars.hpp"

namespace netkiln {
namespace {

constexpr const char* experiment_origin = "the experiment's modules";

/// It takes what its default is. One that is computed is left out until then.
Option module_option(const std::string& name, const Value& preset) {
  using Object = formula::Object;
  Option option{.name = name, .help = "An option of the module."};
  if (preset.is_null()) {
    option.required();
  } else if (formula::is_expression(preset)) {
    option.help = "By default " + preset.text + '.';
  } else {
    const Object object = Object::of(preset);
    option.default_value = preset;
    if (object.kind == Object::Kind::boolean) {
      option.type.form = OptionType::Form::boolean;
    } else if (object.is_number() || preset.text == "auto") {
      option.or_word("auto").type.form = OptionType::Form::number;
    } else if (!object.is_tuple()) {
      option.type.form = OptionType::Form::text;
    }
  }
  return option;
}

/// All that `forward` can name has one meaning.
void check_names(const Value& written, const ModuleSection& section) {
  std::set<std::string> taken(section.inputs.begin(), section.inputs.end());
  if (taken.empty() || taken.size() < section.inputs.size()) {
    throw InputError("a module needs inputs with names of their own", "write 'inputs: [a, b]'",
                     written.find("inputs")->place);
  }
  const std::vector<Option> keys = placement_of(Kind::layer).options;
  for (const char* part : {"options", "parameters", "state"}) {
    for (const Value& entry : written.find(part)->items) {
      require_formula_name(entry);
      const bool is_key =
          entry.key == "type" || std::ranges::count(keys, entry.key, &Option::name) > 0;
      if (!taken.insert(entry.key).second || (is_key && part == std::string_view("options"))) {
        throw InputError(fmt::format(fmt::runtime(is_key ? "every layer has the key '{1}'"
                                                         : "the module '{0}' has '{1}' twice"),
                                     written.key, entry.key),
                         "give this one another name", entry.key_place);
      }
    }
  }
}

void add_module(Registry& registry, const Value& written) {
  auto module = std::make_shared<Module>(
      Module{written.key, OptionTraits<ModuleSection>::read(written, registry)});
  const ModuleSection& section = module->section;
  check_names(written, section);
  if (!section.forward.is_null()) {
    module->forward.emplace(section.forward);
  } else if (section.layers.empty() || !section.parameters.empty() || !section.state.empty()) {
    throw InputError(fmt::format("the module '{}' needs a 'forward'", written.key),
                     "only one with nothing but 'layers' runs without", written.key_place);
  }
  Description description{section.summary.empty() ? "A module." : section.summary};
  for (const auto& [name, preset] : section.options) {
    description.options.push_back(module_option(name, preset));
  }
  try {
    registry.add({Kind::layer, written.key, std::move(description),
                  [module](const std::vector<Option>& /*options*/, const Value& given,
                           const Registry& own) -> std::unique_ptr<Component> {
                    return std::make_unique<ModuleLayer>(module, given, own);
                  }});
  } catch (const InputError& error) {
    throw InputError(error.diagnostics()[0].message, "give this module another name",
                     written.key_place);
  }
}

void add_modules(Registry& registry, const Value& modules) {
  const std::vector<Option> options = Spec<Experiment>::collect().options;
  const Value checked =
      check_option(modules, *std::ranges::find(options, "modules", &Option::name), registry);
  Problems problems;
  for (const Value& module : checked.items) {
    problems.attempt([&] { add_module(registry, module); });
  }
  problems.throw_any();
}

}  // namespace

std::shared_ptr<const Registry> with_own_modules(const Value& experiment,
                                                 std::shared_ptr<const Registry> registry) {
  const Value* modules = experiment.find("modules");
  if (modules == nullptr || modules->is_null()) {
    return registry;
  }
  auto own = std::make_shared<Registry>();
  for (const Registration& known : registry->all()) {
    if (known.origin != experiment_origin) {
      own->set_origin(known.origin);
      own->add(known);
    }
  }
  own->set_origin(experiment_origin);
  add_modules(*own, *modules);
  return own;
}

void add_modules_of_file(Registry& registry, const Value& file) {
  const Value* modules = file.find("modules");
  if (modules == nullptr || modules->items.empty()) {
    throw InputError("this file has no 'modules'", "a plugin in YAML lists its layer types there",
                     file.place);
  }
  add_modules(registry, *modules);
}

}  // namespace netkiln
