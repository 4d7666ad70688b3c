#include "config/checker.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>

#include "config/advice.hpp"
#include "config/experiment.hpp"
#include "config/limits.hpp"
#include "config/scalars.hpp"
#include "config/tree.hpp"
#include "config/yaml.hpp"

namespace netkiln {
namespace {

using Form = OptionType::Form;

/// A section or component, as messages name it.
struct KeyOwner {
  /// The dotted key of a section, or "layer 'dense'".
  std::string name;
  bool is_component = false;

  std::string title() const {
    return is_component ? name : (name.empty() ? "the experiment" : '\'' + name + '\'');
  }
  std::string path(const std::string& key) const { return name.empty() ? key : name + '.' + key; }
  std::string subject(const std::string& key) const {
    return is_component ? fmt::format("'{}' of {}", key, name) : '\'' + path(key) + '\'';
  }
};

/// What is being checked: one option, or an item of it.
struct Checked {
  const Option& option;
  const KeyOwner& owner;
  bool in_list = false;

  std::string subject() const { return owner.subject(option.name); }
};

Value faulty_value() { return {.kind = Value::Kind::plain}; }

bool is_short_for_tokenizer(const Value& entry) {
  return entry.key == "bpe" || entry.key == "words" || entry.key == "ngrams";
}

bool holds_path_or_map(const Value& value) {
  return value.is_map() || value.kind == Value::Kind::path ||
         std::ranges::any_of(value.items, holds_path_or_map);
}

Value placed_as(Value value, const Value& given) {
  value.place = given.place;
  value.key = given.key;
  value.key_place = given.key_place;
  // A path is stored as it was resolved, and a component keeps its expression in its `type`.
  if (!holds_path_or_map(value)) {
    value.expression = given.expression;
  }
  return value;
}

/// A value of no declared type, with the kinds that it will have when it is read back.
Value settled_value(Value value) {
  if (value.is_scalar()) {
    value.kind = needs_quotes(value) ? Value::Kind::text : Value::Kind::plain;
  }
  for (Value& item : value.items) {
    item = settled_value(std::move(item));
  }
  return value;
}

std::string text_at(const Value& map, std::string_view key) {
  const Value* value = map.find(key);
  return value != nullptr ? value->text : "";
}

/// Why a layer gets no options from the one that it shares.
InputError nothing_to_share(std::span<const Value> earlier, const Value& layer) {
  const Value& shared = *layer.find("shares");
  const std::string start = fmt::format(
      "layer {} shares {}", found_text(Value::of_text(text_at(layer, "name"))), found_text(shared));
  std::vector<std::string> names;
  for (const Value& other : earlier) {
    names.push_back(text_at(other, "name"));
    if (names.back() == shared.text) {
      return InputError(fmt::format("{}, but their types differ: {} and {}", start,
                                    text_at(layer, "type"), text_at(other, "type")),
                        "share a layer of the same type, or give this one its own options",
                        shared.place);
    }
  }
  const std::string choice = suggest(shared.text, names);
  return InputError(
      start + ", but no earlier layer in its list has that name",
      nearest_name(shared.text, names).empty()
          ? choice + (choice.empty() ? "" : "; ") + "to share one elsewhere, repeat its options"
          : choice,
      shared.place);
}

class TreeChecker {
 public:
  TreeChecker(const Registry& registry, Problems& problems)
      : registry_(&registry), problems_(&problems) {}

  Value check_keys(const Value& given, const std::vector<Option>& options, const KeyOwner& owner) {
    Value checked = Value::map();
    const std::vector<std::string> misspelt = report_unknown_keys(given, options, owner);
    const Place outer = nearest_;
    nearest_ = given.place.source ? given.place : outer;
    for (const Option& option : options) {
      const Value* entry = given.find(option.name);
      if (entry == nullptr && std::ranges::count(misspelt, option.name) > 0) {
        checked.set(option.name, faulty_value());
      } else if (Value value = check_option(entry, {option, owner});
                 !value.is_null() || !option.default_value.is_null()) {
        checked.set(option.name, std::move(value));
      }
    }
    nearest_ = outer;
    return checked;
  }

 private:
  /// Returns the options that the unknown keys seem to stand for.
  std::vector<std::string> report_unknown_keys(const Value& given,
                                               const std::vector<Option>& options,
                                               const KeyOwner& owner) {
    std::vector<std::string> names(options.size());
    std::ranges::transform(options, names.begin(), &Option::name);
    std::vector<std::string> meant;
    for (const Value& entry : given.items) {
      if (std::ranges::count(names, entry.key) > 0 || (owner.is_component && entry.key == "type") ||
          problems_->is_full()) {
        continue;
      }
      const KeyAdvice advice = advise_on_key(entry.key, names, !owner.is_component);
      problems_->add(
          fmt::format("{} has no {} {}", owner.title(), owner.is_component ? "option" : "key",
                      found_text(Value::of_text(entry.key))),
          advice.hint, entry.key_place);
      meant.push_back(advice.meant);
    }
    return meant;
  }

  Value check_option(const Value* entry, const Checked& what) {
    const Option& option = what.option;
    if (entry != nullptr && !entry->is_null()) {
      return check_value(*entry, option.type, what);
    }
    if (option.is_required) {
      problems_->add(fmt::format("{} needs '{}'", what.owner.title(), option.name), option.help,
                     entry != nullptr ? entry->place : nearest_);
      return faulty_value();
    }
    if (option.default_value.is_null() || (entry != nullptr && option.type.nullable)) {
      return {};
    }
    return check_value(entry == nullptr || accepts_null(option) ? option.default_value : *entry,
                       option.type, what);
  }

  Value check_value(const Value& given, const OptionType& type, const Checked& what) {
    Value checked = faulty_value();
    if (++values_ == limits::values) {
      problems_->add(too_large(nearest_));
    }
    if (values_ < limits::values && !problems_->is_full()) {
      problems_->attempt([&] { checked = check_form(given, type, what); });
    }
    return placed_as(std::move(checked), given);
  }

  Value check_form(const Value& given, const OptionType& type, const Checked& what) {
    if (given.is_scalar() && std::ranges::count(what.option.words, given.text) > 0) {
      return Value::of_text(given.text);
    }
    if (given.is_null() && type.nullable) {
      return {};
    }
    if ((type.form == Form::map || type.form == Form::section) && !given.is_map()) {
      throw mismatch_error(given, type, what.option, what.subject());
    }
    switch (type.form) {
      case Form::any:
        return settled_value(given);
      case Form::section:
        return check_keys(given, type.fields, {what.owner.path(what.option.name)});
      case Form::component:
        return check_component(given, type, what);
      case Form::map:
        return {.kind = Value::Kind::map, .items = check_items(given.items, type, what)};
      case Form::list:
        return check_list(given, type, what);
      default:
        return check_scalar(given, type, what.option, what.subject());
    }
  }

  std::vector<Value> check_items(std::vector<Value> items, const OptionType& type,
                                 const Checked& what) {
    const OptionType& element = type.element.front();
    for (Value& item : items) {
      if (element.form == Form::section && type.form == Form::map) {
        item = check_value(item, element,
                           {{.name = item.key}, {what.owner.path(what.option.name)}, true});
      } else {
        item = check_value(item, element, {what.option, what.owner, true});
      }
    }
    return items;
  }

  Value check_list(const Value& given, const OptionType& type, const Checked& what) {
    const OptionType& element = type.element.front();
    if (given.is_list()
            ? type.length > 0 && std::ssize(given.items) != type.length
            : !type.bare_item || given.is_null() || (type.length > 0 && !given.is_scalar())) {
      throw mismatch_error(given, type, what.option, what.subject());
    }
    if (!given.is_list() && type.length > 0) {
      return check_form(given, element, what);
    }
    if (given.is_list() && given.items.empty() && what.option.is_required && !what.in_list) {
      throw InputError(what.subject() + " is empty", what.option.help, given.place);
    }
    std::vector<Value> items = as_list(given);
    if (element.form == Form::component && element.component == Kind::layer) {
      return Value::list(check_layers(std::move(items), element, what));
    }
    return Value::list(check_items(std::move(items), type, what));
  }

  void name_layers(std::vector<Value>& layers) {
    const std::vector<std::string> names = layer_names(layers);
    std::map<std::string, Place> first_places;
    for (std::size_t i = 0; i < layers.size() && !problems_->is_full(); ++i) {
      expand_component(layers[i]);
      const Value* name = layers[i].find("name");
      if (name == nullptr || (name->text.empty() && name->items.empty())) {
        layers[i].set("name", Value::of_text(names[i]));
      } else if (const auto [first, is_new] = first_places.emplace(name->text, name->place);
                 !is_new && name->is_scalar()) {
        problems_->add_repeat("two layers are named " + found_text(*name), "rename one",
                              name->place, first->second);
      }
    }
  }

  std::vector<Value> check_layers(std::vector<Value> layers, const OptionType& element,
                                  const Checked& what) {
    name_layers(layers);
    std::vector<Value> checked;
    checked.reserve(layers.size());
    for (Value& layer : layers) {
      const std::span<const Value> earlier(layers.data(), checked.size());
      checked.push_back(problems_->attempt([&] { copy_shared_options(earlier, layer); })
                            ? check_value(layer, element, {what.option, what.owner, true})
                            : placed_as(faulty_value(), layer));
    }
    return checked;
  }

  /// A layer that shares an earlier one of its type, and has no options of its own, takes its,
  /// and its activation unless it names one.
  void copy_shared_options(std::span<const Value> earlier, Value& layer) const {
    static const std::vector<Option> keys = placement_of(Kind::layer).options;
    const auto is_own = [](const Value& entry) {
      return entry.key != "type" && std::ranges::count(keys, entry.key, &Option::name) == 0;
    };
    const std::string shared = text_at(layer, "shares");
    if (shared.empty() || type_of(layer) == nullptr || std::ranges::any_of(layer.items, is_own)) {
      return;
    }
    const auto owner = std::ranges::find_if(earlier, [&](const Value& other) {
      return text_at(other, "type") == type_of(layer)->text && text_at(other, "name") == shared;
    });
    if (owner != earlier.end()) {
      const bool has_activation = layer.find("activation") != nullptr;
      std::ranges::copy_if(owner->items, std::back_inserter(layer.items), [&](auto& entry) {
        return is_own(entry) || (entry.key == "activation" && !has_activation);
      });
    } else if (const Registration* type = registry_->find(Kind::layer, type_of(layer)->text);
               type != nullptr &&
               std::ranges::any_of(type->description.options, &Option::is_required)) {
      throw nothing_to_share(earlier, layer);
    }
  }

  /// A map without `type` changes the options of the default component.
  static const Value& chosen_type(const Value& given, const OptionType& type, const Checked& what) {
    const Value* chosen = type_of(given);
    if (given.is_map() && given.find("type") == nullptr && !what.in_list) {
      chosen = type_of(what.option.default_value);
    }
    if (chosen != nullptr) {
      return *chosen;
    }
    if (given.is_map()) {
      throw missing_type(given, type.component);
    }
    throw mismatch_error(given, type, what.option, what.subject());
  }

  Value check_component(const Value& given, const OptionType& type, const Checked& what) {
    if (type.component == Kind::tokenizer) {
      if (Value expanded = given; expand_tokens(expanded)) {
        return check_component(expanded, type, what);
      }
      if (type_of(given) == nullptr && std::ranges::any_of(given.items, is_short_for_tokenizer)) {
        throw InputError(what.subject() + " must name one way to cut a text",
                         "write characters, words, ngrams, {words: 20000} or {bpe: 4000}",
                         given.place);
      }
    }
    const Value& chosen = chosen_type(given, type, what);
    const Registration* registration = registry_->find(type.component, chosen.text);
    if (registration == nullptr) {
      throw unknown_type(chosen, type.component, *registry_);
    }
    const KeyOwner owner{kind_name(type.component) + " '" + chosen.text + "'", true};
    std::vector<Option> options = registration->description.options;
    if (what.in_list || type.component == Kind::optimizer) {
      add_placement(type.component, options);
    }
    const std::size_t earlier_problems = problems_->count();
    Value checked = placed_as(check_keys(given, options, owner), given);
    checked.items.insert(checked.items.begin(), placed_as(Value::of_text(chosen.text), chosen));
    checked.items.front().key = "type";
    if (problems_->count() == earlier_problems) {
      validate(*registration, checked, owner);
    }
    return checked;
  }

  /// A name comes first. A plugin's own option goes before a key that it happens to be called like.
  void add_placement(Kind kind, std::vector<Option>& options) {
    if (!placements_.contains(kind)) {
      placements_[kind] = placement_of(kind).options;
    }
    for (const Option& key : placements_[kind]) {
      if (std::ranges::count(options, key.name, &Option::name) == 0) {
        options.insert(key.name == "name" ? options.begin() : options.end(), key);
      }
    }
  }

  void validate(const Registration& registration, const Value& checked, const KeyOwner& owner) {
    try {
      registration.create(registration.description.options, checked, *registry_)->validate();
    } catch (const InputError& error) {
      problems_->add(AnyChoice(checked, *registry_).locate(error, owner.name + ": "));
    }
  }

  const Registry* registry_;
  Problems* problems_;
  std::map<Kind, std::vector<Option>> placements_;
  /// The innermost written map, where a missing key is reported.
  Place nearest_;
  Index values_ = 0;
};

}  // namespace

Value check_tree(const Value& tree, const std::vector<Option>& options, const Registry& registry,
                 Problems& problems) {
  return placed_as(TreeChecker(registry, problems).check_keys(tree, options, {}), tree);
}

}  // namespace netkiln
