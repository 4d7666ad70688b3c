#include <netkiln/layer.hpp>
#include <nlohmann/json.hpp>

#include "config/experiment.hpp"
#include "config/reference.hpp"
#include "config/scalars.hpp"
#include "config/tree.hpp"

namespace netkiln {
namespace {

using SchemaJson = nlohmann::ordered_json;
using SchemaForm = OptionType::Form;

// YAML readers differ on whether `1e-4`, `10_000` and `yes` are text, so those texts are allowed.
constexpr const char* number_pattern = R"(^[-+]?[0-9_]*\.?[0-9][0-9_]*\.?([eE][-+]?[0-9]+)?$)";
constexpr const char* boolean_pattern = "^([Yy]es|YES|[Nn]o|NO|[Oo]n|ON|[Oo]ff|OFF)$";

SchemaJson either(SchemaJson first, SchemaJson second) {
  return {{"anyOf", SchemaJson::array({std::move(first), std::move(second)})}};
}

SchemaJson definition_link(const std::string& name) { return {{"$ref", "#/definitions/" + name}}; }

SchemaJson number_schema(const char* type, const Option& option) {
  SchemaJson schema{{"type", SchemaJson::array({type, "string"})}, {"pattern", number_pattern}};
  if (option.lowest) {
    schema[option.lowest->inclusive ? "minimum" : "exclusiveMinimum"] = option.lowest->value;
  }
  if (option.highest) {
    schema[option.highest->inclusive ? "maximum" : "exclusiveMaximum"] = option.highest->value;
  }
  return schema;
}

SchemaJson keys_schema(const std::vector<Option>& options);
SchemaJson value_schema(const OptionType& type, const Option& option, bool in_list);

SchemaJson list_schema(const OptionType& type, const Option& option) {
  const SchemaJson item = value_schema(type.element.front(), option, true);
  SchemaJson list{{"type", "array"}, {"items", item}};
  if (type.length > 0) {
    list["minItems"] = list["maxItems"] = type.length;
  }
  return type.bare_item ? either(list, item) : list;
}

SchemaJson form_schema(const OptionType& type, const Option& option, bool in_list) {
  switch (type.form) {
    case SchemaForm::boolean:
      return {{"type", SchemaJson::array({"boolean", "string"})}, {"pattern", boolean_pattern}};
    case SchemaForm::integer:
      return number_schema("integer", option);
    case SchemaForm::number:
      return number_schema("number", option);
    case SchemaForm::text:
    case SchemaForm::path:
      return option.choices.empty()
                 ? SchemaJson{{"type", SchemaJson::array({"string", "number", "boolean"})}}
                 : SchemaJson{{"enum", option.choices}};
    case SchemaForm::duration:
      return {
          {"type", "string"},
          {"pattern", option.allows_clock_time ? "^[0-9][0-9_.e+]* *(step|epoch|second|minute)s?$"
                                               : "^[0-9][0-9_.e+]* *(step|epoch)s?$"}};
    case SchemaForm::list:
      return list_schema(type, option);
    case SchemaForm::map:
      return {{"type", "object"},
              {"additionalProperties", value_schema(type.element.front(), option, true)}};
    case SchemaForm::section:
      return keys_schema(type.fields);
    case SchemaForm::component:
      return definition_link(type.component == Kind::layer && !in_list ? "activation"
                                                                       : kind_name(type.component));
    case SchemaForm::any:
      break;
  }
  return SchemaJson::object();
}

SchemaJson value_schema(const OptionType& type, const Option& option, bool in_list) {
  SchemaJson schema = form_schema(type, option, in_list);
  if (!option.words.empty()) {
    schema = either(schema, {{"enum", option.words}});
  }
  if (type.form != SchemaForm::any && type.form != SchemaForm::section) {
    schema = either(schema, definition_link("expression"));
  }
  const bool may_be_null = in_list ? type.nullable : accepts_null(option);
  return may_be_null ? either(schema, {{"type", "null"}}) : schema;
}

SchemaJson default_json(const Value& value) {
  const bool is_text = value.kind != Value::Kind::boolean && value.kind != Value::Kind::integer &&
                       value.kind != Value::Kind::number;
  return is_text ? SchemaJson(value.text) : SchemaJson::parse(value.text, nullptr, false);
}

/// No key is required, since any of them may come from an extended file.
SchemaJson keys_schema(const std::vector<Option>& options) {
  SchemaJson properties = SchemaJson::object();
  for (const Option& option : options) {
    SchemaJson& property = properties[option.name] = value_schema(option.type, option, false);
    property["description"] = option.help;
    if (option.default_value.is_scalar() && !option.is_required) {
      property["default"] = default_json(option.default_value);
    }
  }
  return {{"type", "object"}, {"properties", properties}, {"additionalProperties", false}};
}

/// A type's name, or a map with that type's options. A map without `type` changes the component of
/// an extended file, so it may have the options of any type.
SchemaJson kind_schema(const Registry& registry, Kind kind, const std::vector<Option>& shared) {
  const std::vector<std::string> names = registry.names(kind);
  const SchemaJson has_type{{"required", SchemaJson::array({"type"})}};
  SchemaJson any_option{{"type", {{"enum", names}}}};
  SchemaJson cases = SchemaJson::array();
  for (const std::string& name : names) {
    const Description& description = registry.find(kind, name)->description;
    std::vector<Option> options = description.options;
    options.insert(options.end(), shared.begin(), shared.end());
    SchemaJson keys = keys_schema(options);
    keys["properties"]["type"] = {{"description", description.summary}};
    SchemaJson is_chosen = has_type;
    is_chosen["properties"]["type"]["const"] = name;
    cases.push_back({{"if", is_chosen}, {"then", keys}});
    for (const Option& option : options) {
      any_option[option.name] = SchemaJson::object();
    }
    if (Value sized = Value::map().set(name, Value::of_integer(1));
        kind == Kind::tokenizer && expand_tokens(sized)) {
      any_option[name] = keys["properties"].value("size", SchemaJson::object());
    }
  }
  SchemaJson map{{"properties", any_option}, {"additionalProperties", false}, {"allOf", cases}};
  if (kind == Kind::layer && !shared.empty()) {
    map.update(has_type);  // Lists are replaced whole, so a layer inherits no type.
  }
  return {{"if", {{"type", "object"}}}, {"then", map}, {"else", {{"enum", names}}}};
}

}  // namespace

std::string experiment_schema(const Registry& registry) {
  SchemaJson schema{{"$schema", "http://json-schema.org/draft-07/schema#"},
                    {"title", "netkiln experiment"}};
  schema.update(keys_schema(file_keys()));
  // Modules, its own or those of a file that it extends, are layer types that no schema can know.
  for (const char* key : {"modules", "extends"}) {
    schema["if"]["anyOf"].push_back({{"required", SchemaJson::array({key})}});
  }
  schema["else"]["properties"]["model"] = schema["properties"]["model"];
  schema["properties"]["model"] = {{"description", schema["properties"]["model"]["description"]}};
  schema["definitions"]["expression"] = {{"type", "string"}, {"pattern", R"(^\$\(.*\)$)"}};
  for (const Kind kind : all_kinds) {
    schema["definitions"][kind_name(kind)] =
        kind_schema(registry, kind, placement_of(kind).options);
  }
  schema["definitions"]["activation"] = kind_schema(registry, Kind::layer, {});
  return schema.dump(1, ' ', false, SchemaJson::error_handler_t::replace) + '\n';
}

}  // namespace netkiln
