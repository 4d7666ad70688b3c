#include "config/merge.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "config/experiment.hpp"
#include "config/tree.hpp"

namespace netkiln {
namespace {

bool holds_component(const std::string& path) {
  static const std::vector<Option> keys = Spec<Experiment>::collect().options;
  const auto key = std::ranges::find(keys, path, &Option::name);
  return key != keys.end() && key->type.form == OptionType::Form::component;
}

bool is_layer_path(const std::string& path) {
  const std::vector<std::string> keys = split_key_path(path);
  return keys.size() > 2 && keys[keys.size() - 2] == "layers";
}

void replace_value(Value& base, Value change) {
  change.key = std::move(base.key);
  base = std::move(change);
}

void change_type(Value& base, Value change, const std::string& path,
                 std::vector<std::string>& dropped) {
  expand_component(change);
  std::vector<std::string> lost;
  for (const Value& option : base.items) {
    if (change.find(option.key) != nullptr) {
      continue;
    }
    // A new layer takes the old one's place in the graph, and a new optimizer the groups.
    if ((is_layer_path(path) && (option.key == "name" || option.key == "inputs")) ||
        (path == "optimizer" && option.key == "groups" && !option.items.empty())) {
      change.items.push_back(option);
    } else if (option.place.source) {
      lost.push_back(option.key);
    }
  }
  if (!lost.empty()) {
    dropped.push_back(fmt::format("changing {} from {} to {} drops {}", path, type_of(base)->text,
                                  type_of(change)->text, joined(lost)));
  }
  replace_value(base, std::move(change));
}

void drop_other_length(Value& training, const Value& change) {
  for (const auto& [given, other] : {std::pair{"epochs", "steps"}, {"steps", "epochs"}}) {
    if (const Value* length = change.find(given); length != nullptr && !length->is_null()) {
      training.erase(other);
    }
  }
}

void merge_maps(Value& base, Value change, const std::string& path,
                std::vector<std::string>& dropped) {
  if (path == "training") {
    drop_other_length(base, change);
  }
  for (Value& entry : change.items) {
    Value* old = base.find(entry.key);
    if (old == nullptr) {
      base.items.push_back(std::move(entry));
    } else if (path == "sweep.parameters") {
      *old = std::move(entry);
    } else {
      const std::string inner = path.empty() ? entry.key : path + '.' + entry.key;
      merge_value(*old, std::move(entry), inner, dropped);
    }
  }
}

}  // namespace

void merge_value(Value& base, Value change, const std::string& path,
                 std::vector<std::string>& dropped) {
  // A key with nothing after it says nothing of a section, while `null` removes it.
  if (base.is_map() && change.is_null() && change.place.source && change.place.length == 0) {
    return;
  }
  if (path.ends_with("dataset.tokens")) {
    if (Value expanded = change; !change.is_map() || expand_tokens(expanded)) {
      replace_value(base, std::move(change));
      return;
    }
    expand_tokens(base);
  }
  const Value* old_type = type_of(base);
  const Value* new_type = type_of(change);
  if (base.is_map() || change.is_map()) {
    if (old_type != nullptr && new_type != nullptr && old_type->text != new_type->text) {
      change_type(base, std::move(change), path, dropped);
      return;
    }
    if (old_type != nullptr || holds_component(path)) {
      expand_component(base);
      expand_component(change);
    }
  }
  if (base.is_map() && change.is_map()) {
    merge_maps(base, std::move(change), path, dropped);
  } else {
    replace_value(base, std::move(change));
  }
}

}  // namespace netkiln
