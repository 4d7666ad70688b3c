#include <fmt/format.h>

#include <algorithm>
#include <netkiln/host.hpp>

#include "config/anchors.hpp"
#include "config/load.hpp"
#include "config/merge.hpp"
#include "config/problems.hpp"
#include "config/tree.hpp"
#include "config/vars.hpp"
#include "config/yaml_reader.hpp"

namespace netkiln {
namespace {

/// One part of an override's dotted key.
struct KeyPart {
  std::string name;
  Place place;
};

struct Setting {
  std::vector<KeyPart> path;
  Value value;
};

Value map_of(const KeyPart& key, Value value) {
  Value map{.kind = Value::Kind::map, .place = key.place, .key_place = key.place};
  value.key_place = key.place;
  map.set(key.name, std::move(value));
  return map;
}

Setting make_setting(const Value& given) {
  constexpr std::string_view swept = "sweep.parameters.";
  std::vector<std::string> names = split_key_path(given.key);
  if (given.key.starts_with(swept)) {
    names = {"sweep", "parameters", given.key.substr(swept.size())};
  }
  if (names.size() > 4 && names[0] == "sweep" && names[1] == "variants") {
    names = {names[0], names[1], names[2], joined({names.begin() + 3, names.end()}, ".")};
  }
  if (std::ssize(names) > limits::depth || std::ranges::count(names, "") > 0) {
    throw InputError(found_text(Value::of_text(given.key)) + " is not a key",
                     "join keys with single dots, as in training.batch_size", given.key_place);
  }
  if (names.front() == "extends") {
    throw InputError("'extends' cannot be overridden", "write it in the file", given.key_place);
  }
  Setting setting{{}, given};
  Place place = given.key_place;
  place.column += place.length > std::ssize(given.key) ? 1 : 0;  // The key is in quotes.
  for (std::string& name : names) {
    place.length = static_cast<int>(name.size());
    setting.path.push_back({std::move(name), place});
    place.column += place.length + 1;
  }
  // A new `type` is a change to the whole component.
  if (setting.path.size() > 1 && setting.path.back().name == "type") {
    setting.value = map_of(setting.path.back(), given);
    setting.path.pop_back();
  }
  return setting;
}

bool is_item_number(const std::string& name) {
  return name.size() < 10 && name.find_first_not_of("0123456789") == std::string::npos;
}

/// While overrides are applied, a list's items hold in `key` the names that they were written
/// with, since a change of one layer's type renumbers the others.
void forget_item_names(Value& tree) {
  for (Value& item : tree.items) {
    if (tree.is_list()) {
      item.key.clear();
    }
    forget_item_names(item);
  }
}

Value& find_item(Value& list, const KeyPart& key, const std::string& path) {
  std::vector<std::string> names = layer_names(list.items);
  std::vector<std::string> written;
  std::vector<std::string> types;
  for (std::size_t i = 0; i < names.size(); ++i) {
    Value& item = list.items[i];
    item.key = item.key.empty() ? names[i] : item.key;
    written.push_back(item.key);
    types.push_back(type_of(item) != nullptr ? type_of(item)->text : "");
  }
  for (const auto* labels : {&written, &names, &types}) {
    if (std::ranges::count(*labels, key.name) == 1) {
      return list.items[std::ranges::find(*labels, key.name) - labels->begin()];
    }
  }
  if (is_item_number(key.name) && std::stoul(key.name) < names.size()) {
    return list.items[std::stoul(key.name)];
  }
  std::string hint = "it is empty, so give the whole list";
  if (!names.empty()) {
    hint = is_item_number(key.name) ? fmt::format("its items are 0 to {}", names.size() - 1)
                                    : suggest(key.name, path.ends_with("layers") ? names : types);
  }
  throw InputError(fmt::format("'{}' has no item '{}'", path, key.name), hint, key.place);
}

/// A layer's name may have dots: makes one part of the longest name that starts at `first`.
void join_dotted_name(std::vector<KeyPart>& path, std::size_t first, const Value& list) {
  const std::vector<std::string> names = layer_names(list.items);
  std::string name = path[first].name;
  for (std::size_t next = first + 1; next < path.size(); ++next) {
    name += '.' + path[next].name;
    if (std::ranges::count(names, name) > 0) {
      path[first].name = name;
      path.erase(path.begin() + first + 1, path.begin() + next + 1);
      next = first;
    }
  }
}

/// Whether something other than null is written at `path` from `depth` on.
bool has_path(const Value& node, std::vector<KeyPart> path, std::size_t depth) {
  if (depth == path.size()) {
    return !node.is_null();
  }
  if (path[depth].name == "*") {
    return std::ranges::any_of(node.items,
                               [&](const Value& item) { return has_path(item, path, depth + 1); });
  }
  if (!node.is_list()) {
    const Value* inner = node.find(path[depth].name);
    return inner != nullptr && has_path(*inner, path, depth + 1);
  }
  try {
    Value list = node;
    join_dotted_name(path, depth, list);
    return has_path(find_item(list, path[depth], ""), path, depth + 1);
  } catch (const InputError&) {
    return false;
  }
}

void apply_setting(Value& tree, Setting setting, std::string path,
                   std::vector<std::string>& dropped);

/// Applies the part of a setting after the `*` at `depth` to every item of `node` that has it.
void apply_to_items(Value& node, const Setting& setting, std::size_t depth, const std::string& path,
                    std::vector<std::string>& dropped) {
  const Setting rest{{setting.path.begin() + static_cast<Index>(depth) + 1, setting.path.end()},
                     setting.value};
  const std::vector<std::string> names = layer_names(node.items);
  bool matched = false;
  for (std::size_t i = 0; i < node.items.size(); ++i) {
    if (Value& item = node.items[i]; has_path(item, rest.path, 0)) {
      item.key = item.key.empty() ? names[i] : item.key;
      apply_setting(item, rest, path.empty() ? item.key : path + '.' + item.key, dropped);
      matched = true;
    }
  }
  if (!matched) {
    std::vector<std::string> keys(rest.path.size());
    std::ranges::transform(rest.path, keys.begin(), &KeyPart::name);
    throw InputError(fmt::format("no item of '{}' has '{}'", path, joined(keys, ".")),
                     "'*' changes only what is written there; name an item to add an option to it",
                     setting.path[depth].place);
  }
}

void apply_setting(Value& tree, Setting setting, std::string path,
                   std::vector<std::string>& dropped) {
  Value* node = &tree;
  std::size_t depth = 0;
  for (; depth < setting.path.size(); ++depth) {
    const KeyPart& key = setting.path[depth];
    const bool is_star = key.name == "*";
    if (!node->is_list() && (is_star || is_item_number(key.name)) && type_of(*node) != nullptr) {
      node->items = as_list(*node);  // A list that was written as its only item.
      node->kind = Value::Kind::list;
      node->text.clear();
    }
    if (is_star) {
      apply_to_items(*node, setting, depth, path, dropped);
      return;
    }
    if (node->is_list()) {
      join_dotted_name(setting.path, depth, *node);
    }
    const bool is_last = depth + 1 == setting.path.size();
    Value* inner = node->is_list() ? &find_item(*node, key, path) : node->find(key.name);
    if (inner == nullptr || (is_last && node->is_map())) {
      break;
    }
    node = inner;
    path += (path.empty() ? "" : ".") + key.name;
  }
  for (std::size_t i = setting.path.size(); i > depth; --i) {
    if (setting.path[i - 1].name == "*") {
      throw InputError(fmt::format("there is no '{}' for '*' to stand in",
                                   path + (path.empty() ? "" : ".") + setting.path[depth].name),
                       "'*' changes only what is written", setting.path[depth].place);
    }
    setting.value = map_of(setting.path[i - 1], std::move(setting.value));
  }
  merge_value(*node, std::move(setting.value), path, dropped);
}

}  // namespace

Value parse_override(const std::string& text) {
  const SourcePointer source =
      clean_source({"override", text, std::filesystem::current_path().string()});
  const std::size_t equals = source->text.find('=');
  if (equals == std::string::npos || equals + 1 == source->text.size()) {
    throw InputError("this override has no value",
                     "write KEY=VALUE without spaces, as in training.epochs=3, or KEY=null",
                     place_at(source, 0, text.size()));
  }
  TreeSize used;
  Problems problems;
  Value value = parse_document(source, equals + 1, used, problems);
  problems.throw_any();
  if (value.is_null() && value.place.length == 0) {
    throw InputError("YAML reads no value here", "put it in quotes", place_at(source, equals + 1));
  }
  value.key = source->text.substr(0, equals);
  value.key_place = place_at(source, 0, equals);
  return value;
}

std::vector<std::string> apply_settings(Value& tree, const std::vector<Value>& settings) {
  Problems problems;
  std::vector<Setting> ordered;
  for (const Value& setting : settings) {
    problems.attempt([&] { ordered.push_back(make_setting(setting)); });
  }
  // The whole before its parts, so that a change of type comes before changes of its options.
  std::ranges::stable_sort(ordered, {}, [](const Setting& each) { return each.path.size(); });
  const Value before = settings.empty() ? Value() : tree;
  std::vector<std::string> dropped;
  for (Setting& setting : ordered) {
    problems.attempt([&] { apply_setting(tree, std::move(setting), "", dropped); });
  }
  forget_item_names(tree);
  problems.throw_any();
  refuse_stale_aliases(before, tree);
  refuse_new_unused_vars(before, tree);
  return dropped;
}

void apply_overrides(Value& tree, const std::vector<std::string>& overrides) {
  Problems problems;
  std::vector<Value> settings;
  for (const std::string& text : overrides) {
    problems.attempt([&] { settings.push_back(parse_override(text)); });
  }
  std::vector<std::string> dropped;
  problems.attempt([&] { dropped = apply_settings(tree, settings); });
  problems.throw_any();
  for (const std::string& line : dropped) {
    warn(line);
  }
}

}  // namespace netkiln
