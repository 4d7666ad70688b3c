#include "config/head_checks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "config/experiment.hpp"
#include "config/tree.hpp"

namespace netkiln {
namespace {

/// A name becomes a key of the log, a part of a dotted key and a column's heading.
bool is_fit_name(const std::string& name, std::initializer_list<std::string_view> taken) {
  return !name.empty() && name.size() <= 100 && std::ranges::count(taken, name) == 0 &&
         std::ranges::none_of(name,
                              [](unsigned char c) { return c < ' ' || c == '.' || c == '='; });
}

/// The type, and then each option's value in which the metrics of that type differ.
std::string distinct_name(const Value& metric, const std::vector<Value>& all) {
  std::string name = type_of(metric)->text;
  for (const Value& option : metric.items) {
    const auto differs = [&](const Value& other) {
      const Value* same = other.find(option.key);
      return type_of(other)->text == type_of(metric)->text &&
             (same == nullptr || same->text != option.text);
    };
    if (option.is_scalar() && std::ranges::any_of(all, differs)) {
      name += '_' + option.text;
    }
  }
  std::ranges::replace(name, '.', '_');
  return name;
}

void name_metrics(Value* metrics, Problems& problems) {
  if (metrics == nullptr || !std::ranges::all_of(metrics->items, &Value::is_map)) {
    return;
  }
  const std::vector<Value> written = metrics->items;
  std::vector<std::string> names;
  for (Value& metric : metrics->items) {
    if (const std::string name = distinct_name(metric, written);
        metric.find("name") == nullptr && name != figure_name(metric)) {
      metric.set("name", Value::of_text(name));
    }
    const std::string name = figure_name(metric);
    if (std::ranges::count(names, name) > 0) {
      problems.add(fmt::format("'metrics' lists '{}' twice", name),
                   "keep one, or give each its 'name'", type_of(metric)->place);
    } else if (metric.find("name") != nullptr &&
               !is_fit_name(name, {"loss", "step", "epoch", "split", "rows", "learning_rate"})) {
      problems.add(fmt::format("{} cannot name a metric", found_text(Value::of_text(name))),
                   "choose a name with no '.' that the log does not have already",
                   type_of(metric)->place);
    }
    names.push_back(name);
  }
}

}  // namespace

void settle_heads(Value& tree, Problems& problems) {
  name_metrics(tree.find("metrics"), problems);
  Value& heads = *tree.find("heads");
  for (Value& head : heads.items) {
    if (!is_fit_name(head.key, {"train", "train_all", "validation", "validation_unseen", "test",
                                "test_unseen"})) {
      problems.add(
          fmt::format("{} cannot name a head", found_text(Value::of_text(head.key))),
          "choose a name with no '.' that is not a split's, and name its column in 'target'",
          head.key_place);
    }
    name_metrics(head.find("metrics"), problems);
  }
  for (const char* key : single_head_keys) {
    const Value* single = tree.find(key);
    if (!heads.items.empty() && single != nullptr &&
        !(single->is_list() && single->items.empty())) {
      problems.add(
          fmt::format("the experiment has both 'heads' and '{}'", key),
          fmt::format("give each head its own '{0}', and remove this one or write '{0}: {1}'", key,
                      single->is_list() ? "[]" : "null"),
          single->key_place);
    }
  }
}

std::vector<std::string> figure_names(const Value& tree) {
  std::vector<std::string> names{"loss"};
  bool is_sound = tree.find("heads")->is_map();
  const auto add_metrics = [&](const std::string& head, const Value* metrics) {
    is_sound = is_sound && metrics != nullptr && metrics->is_list() &&
               std::ranges::all_of(metrics->items, &Value::is_map);
    for (std::size_t i = 0; is_sound && i < metrics->items.size(); ++i) {
      names.push_back(headed_name(head, figure_name(metrics->items[i])));
    }
  };
  add_metrics("", tree.find("metrics"));
  for (const Value& head : tree.find("heads")->items) {
    names.push_back(headed_name(head.key, "loss"));
    add_metrics(head.key, head.find("metrics"));
  }
  return is_sound ? names : std::vector<std::string>();
}

}  // namespace netkiln
