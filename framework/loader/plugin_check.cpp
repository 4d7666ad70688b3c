#include "loader/plugin_check.hpp"

#include <algorithm>

#include "config/checker.hpp"
#include "config/load.hpp"
#include "config/yaml.hpp"
#include "loader/contracts/contracts.hpp"

namespace netkiln {
namespace {

Shape input_shape(const std::string& text, const Registry& registry) {
  constexpr Index most_values = 1'000'000;
  Option input{.name = "--input", .type = OptionTraits<Shape>::type()};
  input.required().at_least(1);
  Problems problems;
  const Value given = Value::map().set(input.name, parse_yaml({input.name, text, "."}));
  const Value checked = check_tree(given, {input}, registry, problems);
  problems.throw_any();
  Shape shape = OptionTraits<Shape>::read(checked.items.front(), registry);
  if (shape.size() > most_values) {
    throw InputError("the input " + shape.text() + " is too large to check",
                     "give a shape of at most a million values");
  }
  return shape;
}

ProbeOptions probe_options(const std::vector<std::string>& inputs, const Registry& registry) {
  ProbeOptions options;
  for (const std::string& text : inputs) {
    options.inputs.resize(1);
    options.inputs.front().push_back(input_shape(text, registry));
  }
  return options;
}

/// A map from each type in the plugin to a map of the options that the user gave it.
Value given_options(const std::vector<std::string>& texts, const std::vector<std::string>& types) {
  Value given = Value::map();
  for (const std::string& type : types) {
    given.set(type, Value::map());
  }
  for (const std::string& text : texts) {
    const Value option = parse_override(text);
    const std::size_t dot = option.key.find('.');
    Value* options = given.find(option.key.substr(0, dot));
    if (options == nullptr || dot == std::string::npos) {
      throw InputError("this is not TYPE.OPTION=VALUE for a type in the plugin",
                       suggest(option.key.substr(0, dot), types), option.key_place);
    }
    options->set(option.key.substr(dot + 1), option);
  }
  return given;
}

/// The component with the given options, and guesses for the required ones that are left.
Value configured(const Registration& registration, const Value& given, const Registry& registry) {
  Registration open = registration;
  std::erase_if(open.description.options,
                [&given](const Option& option) { return given.find(option.name) != nullptr; });
  Value value = guess_options(open);
  for (const Value& option : given.items) {
    value.set(option.key, option);
  }
  return check_component(value, registration.kind, registry);
}

ProbeReport try_component(Kind kind, const Value& value, const Registry& registry,
                          const ProbeOptions& options) {
  switch (kind) {
    case Kind::layer:
      return probe_layer({value, registry}, options);
    case Kind::loss:
      return probe_loss({value, registry});
    case Kind::dataset:
      return try_contract(Choice<Dataset>(value, registry));
    case Kind::initializer:
      return try_contract(Choice<Initializer>(value, registry));
    case Kind::optimizer:
      return try_contract(Choice<Optimizer>(value, registry));
    case Kind::schedule:
      return try_contract(Choice<Schedule>(value, registry));
    case Kind::metric:
      return try_contract(Choice<Metric>(value, registry));
    case Kind::transform:
      return try_contract(Choice<Transform>(value, registry), options);
    case Kind::logger:
      return try_contract(Choice<Logger>(value, registry));
    case Kind::tokenizer:
      return try_contract(Choice<Tokenizer>(value, registry));
  }
  return {};
}

void write_verdict(const ProbeReport& report, std::ostream& out) {
  const bool failed = !report.findings.empty();
  const char* passed =
      report.surrogate ? "ok, but its gradient is declared a surrogate and was not checked" : "ok";
  out << (failed ? "FAILED" : report.passed() ? passed : "not checked") << '\n';
  for (const std::string& line : failed            ? report.findings
                                 : report.passed() ? report.checked
                                                   : report.refused) {
    out << "  " << line << '\n';
  }
}

}  // namespace

bool check_plugin(const PluginCheck& check, std::ostream& out) {
  const auto registry = open_registry({check.file}, check.loading);
  std::vector<const Registration*> components;
  std::vector<std::string> types;
  for (const Registration& registration : registry->all()) {
    if (!registration.origin.empty()) {
      components.push_back(&registration);
      types.push_back(registration.name);
    }
  }
  const Value given = given_options(check.options, types);
  const ProbeOptions options = probe_options(check.inputs, *registry);
  bool failed = false;
  std::string unchecked;
  for (const Registration* component : components) {
    // The name comes first, so that a crash shows whose it is.
    out << kind_name(component->kind) << ' ' << component->name << ": " << std::flush;
    ProbeReport report;
    try {
      const Value value = configured(*component, *given.find(component->name), *registry);
      report = try_component(component->kind, value, *registry, options);
    } catch (const InputError& error) {
      for (const Diagnostic& diagnostic : error.diagnostics()) {
        const bool is_in_module =
            diagnostic.place.source && diagnostic.place.source->name.ends_with("ml");
        report.refused.push_back(is_in_module
                                     ? diagnostic.text()
                                     : diagnostic.message + (diagnostic.hint.empty() ? "" : "; ") +
                                           diagnostic.hint);
      }
    } catch (const std::exception& error) {
      report.findings.push_back(std::string("it throws an exception: ") + error.what());
    } catch (...) {
      report.findings.emplace_back("it throws something that is no std::exception");
    }
    write_verdict(report, out);
    failed = failed || !report.findings.empty();
    unchecked = report.passed() ? unchecked : component->name;
  }
  if (!failed && !unchecked.empty()) {
    out.flush();
    throw InputError("plugin " + check.file + ": '" + unchecked + "' could not be checked",
                     "give it options as " + unchecked +
                         ".OPTION=VALUE, or a shape for each input as --input '[8, 8, 3]'");
  }
  return !failed;
}

}  // namespace netkiln
