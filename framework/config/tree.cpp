#include "config/tree.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <utility>

namespace netkiln {

std::vector<Value> as_list(Value value) {
  if (value.is_list() || value.is_null()) {
    return std::move(value.items);
  }
  value.key.clear();
  return {std::move(value)};
}

const Value* type_of(const Value& component) {
  const Value* type = component.is_map() ? component.find("type") : &component;
  return type != nullptr && type->is_scalar() ? type : nullptr;
}

void expand_component(Value& component) {
  if (component.is_scalar()) {
    Value type{.kind = component.kind, .text = component.text, .place = component.place};
    type.key_place = component.place;
    type.expression = std::exchange(component.expression, {});
    component.kind = Value::Kind::map;
    component.text.clear();
    component.set("type", std::move(type));
  }
}

bool expand_tokens(Value& tokens) {
  std::vector<Value> given = tokens.items;
  std::erase_if(given, std::mem_fn(&Value::is_null));
  if (!tokens.is_map() || given.size() != 1 ||
      (given[0].key != "bpe" && given[0].key != "words" && given[0].key != "ngrams")) {
    return false;
  }
  tokens.items.clear();
  tokens.set("type",
             {.kind = Value::Kind::text, .text = given[0].key, .place = given[0].key_place});
  tokens.set("size", given[0]);
  return true;
}

std::vector<std::string> layer_names(const std::vector<Value>& layers) {
  std::vector<std::string> names;
  for (const Value& layer : layers) {
    const Value* name = layer.find("name");
    names.push_back(name != nullptr ? name->text : "");
  }
  std::set<std::string> taken(names.begin(), names.end());
  std::map<std::string, Index> counts;
  for (std::size_t i = 0; i < layers.size(); ++i) {
    const Value* type = type_of(layers[i]);
    while (type != nullptr && names[i].empty()) {
      std::string name = type->text + '_' + std::to_string(++counts[type->text]);
      if (taken.insert(name).second) {
        names[i] = std::move(name);
      }
    }
  }
  return names;
}

Value absolute_path(const Value& scalar) {
  std::filesystem::path path = scalar.text;
  if (const char* home = std::getenv("HOME"); home != nullptr && scalar.text.starts_with("~/")) {
    path = home + scalar.text.substr(1);
  } else if (scalar.place.source) {
    path = scalar.place.source->folder / path;
  }
  return {.kind = Value::Kind::path,
          .text = std::filesystem::absolute(path).lexically_normal().string(),
          .place = scalar.place};
}

std::string found_text(const Value& value) {
  constexpr std::size_t longest = 60;
  if (value.is_list()) {
    return "a list of " + std::to_string(value.items.size());
  }
  if (!value.is_scalar()) {
    return value.is_null() ? "nothing" : "a map";
  }
  std::size_t end = std::min(value.text.size(), longest);
  while ((static_cast<unsigned char>(value.text[end]) & 0xC0U) == 0x80U && end > 0) {
    --end;
  }
  return '\'' + value.text.substr(0, end) + (end < value.text.size() ? "…'" : "'");
}

std::vector<std::string> split_key_path(std::string_view key_path) {
  std::vector<std::string> keys(1);
  for (const char symbol : key_path) {
    if (symbol == '.') {
      keys.emplace_back();
    } else {
      keys.back() += symbol;
    }
  }
  return keys;
}

std::string plural_of(const std::string& noun) { return noun + (noun.ends_with('s') ? "es" : "s"); }

std::string joined(const std::vector<std::string>& words, const std::string& separator) {
  std::string text;
  for (const std::string& word : words) {
    text += &word == words.data() ? "" : separator;
    text += word;
  }
  return text;
}

}  // namespace netkiln
