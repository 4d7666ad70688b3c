#include "sweep/settings.hpp"

#include <algorithm>
#include <set>

#include "archive/layout.hpp"
#include "config/checker.hpp"
#include "config/experiment.hpp"
#include "config/load.hpp"
#include "config/yaml.hpp"
#include "support/dotted_names.hpp"
#include "support/hash.hpp"
#include "sweep/sweep_json.hpp"
#include "sweep/variants.hpp"

namespace netkiln {
namespace {

bool has_named_items(const Value& list) {
  return list.is_list() && !list.items.empty() &&
         std::ranges::all_of(list.items, [](const Value& item) { return item.find("name"); });
}

void flatten_setting(const Value& value, const std::string& key, Value& flat) {
  if (key == "seed" || key == "split.fold" || key == "logging.checkpoint_every" || key == "sweep" ||
      key == "dataset.mirrors") {
    return;
  }
  if (value.is_map() || has_named_items(value)) {
    for (const Value& item : value.items) {
      const std::string& name = value.is_map() ? item.key : item.find("name")->text;
      flatten_setting(item, key.empty() ? name : (key + '.').append(name), flat);
    }
  } else if (!value.is_null()) {
    flat.items.push_back(typed_value(value));
    flat.items.back().key = key;
  }
}

void add_absent_options(Value& tree, const Value& filled) {
  for (std::size_t i = 0; i < filled.items.size() && tree.kind == filled.kind; ++i) {
    const Value& option = filled.items[i];
    if (Value* own = tree.is_map() ? tree.find(option.key) : &tree.items.at(i)) {
      add_absent_options(*own, option);
    } else {
      tree.items.push_back(option);
    }
  }
}

/// So that options which came after a run's format do not look like differences from newer runs.
/// Its plugins are not loaded, and their components stay as they are.
Value config_with_defaults(const Run& run) {
  static const std::vector<Option> options = Spec<Experiment>::collect().options;
  Value config = run.config();
  if (run.info().format < run_format) {
    Problems ignored;
    add_absent_options(config, check_tree(config, options, *builtin_registry(), ignored));
  }
  return config;
}

void add_hash(Value& flat, const std::string& key, const std::vector<RecordedFile>& files) {
  std::string hashes;
  for (const RecordedFile& file : files) {
    hashes += file.sha256;
  }
  if (!files.empty()) {
    flat.set(key, Value::of_text((files.size() == 1 ? hashes : sha256(hashes)).substr(0, 8)));
  }
}

/// The values that each key has, in the order in which the keys first appear.
struct KeyCensus {
  struct Entry {
    std::set<std::string> values;
    std::size_t holders = 0;
  };

  std::vector<std::string> order;
  std::map<std::string, Entry> entries;
  std::size_t total = 0;

  void add(const Value& map) {
    ++total;
    for (const Value& item : map.items) {
      Entry& entry = entries[item.key];
      if (entry.holders++ == 0) {
        order.push_back(item.key);
      }
      entry.values.insert(value_text(&item));
    }
  }

  bool differs(const std::string& key) const {
    const auto entry = entries.find(key);
    return entry != entries.end() &&
           (entry->second.values.size() > 1 || entry->second.holders < total);
  }

  std::vector<std::string> differing() const {
    std::vector<std::string> keys;
    std::ranges::copy_if(order, std::back_inserter(keys),
                         [this](auto& key) { return differs(key); });
    return keys;
  }

  /// It has one value, and is absent only where a component around it is of another type.
  bool follows_from_type(const std::string& key) const {
    for (auto dot = key.find('.'); dot != std::string::npos; dot = key.find('.', dot + 1)) {
      if (const std::string type = key.substr(0, dot) + ".type"; type != key && differs(type)) {
        return entries.at(key).values.size() == 1;
      }
    }
    return false;
  }
};

std::string shortest_unique_end(const std::string& key, const std::vector<std::string>& keys) {
  for (auto dot = key.rfind('.'); dot != std::string::npos && dot > 0;
       dot = key.rfind('.', dot - 1)) {
    const std::string end = key.substr(dot);
    const auto ends_alike = [&end](const std::string& other) { return other.ends_with(end); };
    if (end != ".type" && end != ".seed" && std::ranges::count_if(keys, ends_alike) == 1) {
      return end.substr(1);
    }
  }
  return key;
}

}  // namespace

Value settings_of(const Run& run) {
  const Provenance& provenance = run.info().provenance;
  Value flat = Value::map();
  flatten_setting(config_with_defaults(run), "", flat);
  add_hash(flat, "dataset.sha256", provenance.data);
  add_hash(flat, "plugins.sha256", provenance.plugins);
  add_hash(flat, "model.weights.sha256", provenance.weights);
  return flat;
}

Value settings_of(const Group& group) {
  for (const Member& member : group.members) {
    if (member.run) {
      return settings_of(*member.run);
    }
  }
  Value flat = Value::map();
  flatten_setting(read_yaml(group.members.front().experiment.folder), "", flat);
  return flat;
}

Value yardstick_of(const Value& tree) {
  Value flat = Value::map();
  for (const char* section : {"dataset", "split", "loss", "heads"}) {
    if (const Value* value = tree.find(section)) {
      flatten_setting(*value, section, flat);
    }
  }
  return flat;
}

std::string setting_key(Value setting) {
  std::ranges::sort(setting.items, {}, &Value::key);
  return to_flow_yaml(setting);
}

std::vector<std::string> differing_keys(const std::vector<Value>& maps) {
  KeyCensus census;
  for (const Value& map : maps) {
    census.add(map);
  }
  return census.differing();
}

std::vector<std::string> differing_keys(const std::vector<Trial>& trials) {
  KeyCensus census;
  for (const Trial& trial : trials) {
    census.add(trial.parameters);
  }
  return census.differing();
}

bool predict_other_tokens(const std::vector<Value>& settings) {
  KeyCensus census;
  for (const Value& setting : settings) {
    if (value_text(setting.find("dataset.type")) == "text") {
      census.add(setting);
    }
  }
  return std::ranges::any_of(census.differing(),
                             [](const std::string& key) { return lies_in(key, "dataset.tokens"); });
}

std::vector<std::string> keep_telling_settings(std::vector<Group>& groups) {
  KeyCensus census;
  for (const Group& group : groups) {
    census.add(group.parameters);
  }
  std::vector<std::string> keys = census.differing();
  std::erase_if(keys, [&census](const std::string& key) { return census.follows_from_type(key); });
  const std::set<std::string> kept(keys.begin(), keys.end());
  for (Group& group : groups) {
    std::erase_if(group.parameters.items,
                  [&](const Value& item) { return !kept.contains(item.key); });
  }
  return keys;
}

std::string value_text(const Value* value) {
  if (value == nullptr || value->is_null()) {
    return "none";
  }
  if (value->is_scalar()) {
    return value->text;
  }
  std::string text;
  for (const Value& item : value->items) {
    text +=
        (text.empty() ? "" : ", ") + (value->is_map() ? item.key + ": " : "") + value_text(&item);
  }
  return value->is_map() ? '{' + text + '}' : '[' + text + ']';
}

std::string setting_text(const Value& parameters, const std::vector<std::string>& keys) {
  std::string text;
  for (const std::string& key : keys) {
    if (const Value* value = parameters.find(key)) {
      text += text.empty() ? "" : ", ";
      text += key == variant_key ? "" : shortest_unique_end(key, keys) + '=';
      text += value_text(value);
    }
  }
  return text;
}

}  // namespace netkiln
