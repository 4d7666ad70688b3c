#include "config/pretrained/published_model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "config/tree.hpp"
#include "config/yaml.hpp"
#include "formula/language/object.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

Value value_of_json(const nlohmann::json& json) {
  if (json.is_string() || json.is_null()) {
    return json.is_null() ? Value() : Value::of_text(json.get<std::string>());
  }
  if (!json.is_structured()) {
    return {.kind = Value::Kind::plain, .text = json.dump()};
  }
  Value all = json.is_array() ? Value::list() : Value::map();
  for (const auto& entry : json.items()) {
    all.items.push_back(value_of_json(entry.value()));
    all.items.back().key = entry.key();
  }
  return all;
}

std::string text_in(const Value& map, std::string_view key) {
  const Value* value = map.find(key);
  return value == nullptr ? "" : (value->items.empty() ? *value : value->items[0]).text;
}

bool is_same_setting(const Value& given, const Value& wanted) {
  if (!given.is_scalar() || !wanted.is_scalar()) {
    return given.text.empty() && given.items.empty();
  }
  const formula::Object one = formula::Object::of(given);
  const formula::Object other = formula::Object::of(wanted);
  return one.is_number() && other.is_number() ? one.number() == other.number()
                                              : given.text == wanted.text;
}

/// Adds the keys that the family reads to `config`, and those that it refuses to `refused`.
void sort_keys(const Value& given, const Family& family, Value& config,
               std::vector<std::string>& refused) {
  for (const Value& entry : given.items) {
    const auto required =
        std::ranges::find(family.required, entry.key, &Entries<Value>::value_type::first);
    if (entry.is_null()) {
      continue;
    }
    if (config.find(entry.key) != nullptr) {
      config.set(entry.key, entry);
    } else if (fits_any(family.sections, entry.key)) {
      sort_keys(entry, family, config, refused);
    } else if (!fits_any(family.ignored, entry.key) &&
               (required == family.required.end() || !is_same_setting(entry, required->second))) {
      refused.push_back(entry.key + ": " + to_flow_yaml(entry));
    }
  }
}

InputError not_implemented(const ModelFiles& files, const std::string& file,
                           const std::vector<std::string>& settings) {
  return InputError::in_option(
      "from",
      fmt::format("the {} of '{}' has {}, which netkiln does not implement", file, files.name(),
                  some_of(settings)),
      "choose another model, or describe this one in a file that 'family' names");
}

Value sentence_pooling(const ModelFiles& files, const std::string& file) {
  static const std::map<std::string, std::string> layers{{"cls", "first_step"},
                                                         {"lasttoken", "last_step"},
                                                         {"mean", "global_avg_pool1d"},
                                                         {"max", "global_max_pool1d"}};
  constexpr std::string_view mode_key = "pooling_mode";
  files.require(file);
  std::vector<std::string> modes;
  for (const Value& entry : value_of_json(files.json(file)).items) {
    if (entry.key == mode_key) {
      std::ranges::transform(as_list(entry), std::back_inserter(modes), &Value::text);
    } else if (entry.key.starts_with(mode_key) && entry.text == "true") {
      const std::string mode = entry.key.substr(mode_key.size() + 1);
      modes.push_back(mode.substr(0, mode.find("_token")));
    }
  }
  if (modes.size() != 1 || !layers.contains(modes[0])) {
    throw not_implemented(files, file, {"pooling_mode: " + joined(modes, " and ")});
  }
  return Value::of_text(layers.at(modes[0]));
}

std::vector<Value> sentence_layers(const ModelFiles& files) {
  std::vector<Value> layers;
  for (const Value& module : value_of_json(files.json("modules.json")).items) {
    const std::string type = text_in(module, "type");
    if (type.ends_with(".Pooling")) {
      layers.push_back(sentence_pooling(files, text_in(module, "path") + "/config.json"));
    } else if (type.ends_with(".Normalize")) {
      layers.push_back(Value::of_text("unit_length"));
    } else if (!type.ends_with(".Transformer")) {
      throw not_implemented(files, "modules.json", {type});
    }
  }
  return layers;
}

}  // namespace

PublishedModel::PublishedModel(ModelFiles model_files, const std::filesystem::path& family_file)
    : files(std::move(model_files)) {
  const std::vector<std::string> weight_files = files.weight_files();
  const Value given = value_of_json(files.json("config.json"));
  // timm names an architecture, and transformers a type.
  family = find_family(
      text_in(given, given.find("architecture") != nullptr ? "architecture" : "model_type"),
      family_file);
  architecture = text_in(given, "architectures");
  const Value* labels = given.find("id2label");
  config.set("num_labels", Value::of_integer(labels != nullptr ? std::ssize(labels->items) : 2));
  for (const auto& [key, preset] : family.config) {
    config.set(key, preset);
  }
  std::vector<std::string> refused;
  sort_keys(given, family, config, refused);
  if (!refused.empty()) {
    throw not_implemented(files, "config.json", refused);
  }
  for (const std::string& file : weight_files) {
    for (auto& [stored_name, tensor] : MappedTensors(files.require(file)).tensors) {
      const std::string name = family.plain_name(stored_name);
      tensor.is_transposed = tensor.stored.shape.rank() == 2 && fits_any(family.transposed, name);
      tensors.emplace(name, std::move(tensor));
    }
  }
}

bool PublishedModel::uses_pooler() const {
  return !is_sentence_model() && !family.pooler.empty() &&
         tensors.contains(family.stored_name(text_in(family.pooler[0], "name") + ".weight"));
}

std::vector<Value> PublishedModel::layers(const std::string& output) const {
  std::vector<Value> all = family.body;
  const auto add = [&all](const std::vector<Value>& more) {
    all.insert(all.end(), more.begin(), more.end());
  };
  if (output == "pooled") {
    add(is_sentence_model() ? sentence_layers(files) : family.pooled);
    if (uses_pooler()) {
      add(family.pooler);
    }
  } else if (output == "logits") {
    const auto head = std::ranges::find_if(
        family.heads, [this](const auto& entry) { return fits_any({entry.first}, architecture); });
    if (head == family.heads.end()) {
      throw InputError::in_option(
          "output",
          fmt::format("'{}' is a {}, for which netkiln knows no head", files.name(),
                      in_quotes(architecture)),
          "take 'output: pooled' or 'output: sequence', and add layers of your own");
    }
    add(head->second);
  }
  return all;
}

}  // namespace netkiln
