#include "sweep/variants.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <netkiln/host.hpp>

#include "config/problems.hpp"
#include "config/tree.hpp"
#include "support/dotted_names.hpp"
#include "support/messages.hpp"
#include "sweep/settings.hpp"
#include "sweep/space.hpp"

namespace netkiln {
namespace {

void check_variant(const Value& variant, Problems& problems) {
  constexpr std::size_t longest_name = 200;
  const std::string name = in_quotes(variant.key);
  if (variant.key.find_first_not_of(' ') == std::string::npos ||
      variant.key.size() > longest_name ||
      std::ranges::any_of(variant.key, [](unsigned char c) { return c < ' '; })) {
    problems.add(name + " cannot name a variant",
                 fmt::format("give it 1 to {} bytes on one line", longest_name), variant.key_place);
  }
  if (!variant.is_map() && !variant.is_null()) {
    problems.add(fmt::format("the variant {} must be a map of overrides, but found {}", name,
                             found_text(variant)),
                 "write {KEY: VALUE}, as in {optimizer.learning_rate: 0.1}, or {} for no change",
                 variant.place);
  }
  for (const Value& change : variant.items) {
    if (lies_in(change.key, "sweep")) {
      problems.add("a sweep cannot vary its own section", "remove this key", change.key_place);
    }
  }
}

}  // namespace

Variants::Variants(const Value* written) {
  all_ = written != nullptr && written->is_map() ? *written : all_;
  Problems problems;
  for (const Value& variant : all_.items) {
    check_variant(variant, problems);
    chosen_.push_back(variant.key);
  }
  problems.throw_any();
}

const Value& Variants::named(const Value& name) const {
  if (const Value* variant = name.is_scalar() ? all_.find(name.text) : nullptr) {
    return *variant;
  }
  std::vector<std::string> names(all_.items.size());
  std::ranges::transform(all_.items, names.begin(), &Value::key);
  throw InputError("there is no variant " + found_text(name),
                   names.empty() ? "name some in sweep.variants" : suggest(name.text, names),
                   name.place);
}

void Variants::choose(std::vector<Value>& parameters) {
  if (const auto choice = std::ranges::find(parameters, variant_key, &Value::key);
      choice != parameters.end()) {
    chosen_.clear();
    for (const Value& name : as_list(*choice)) {
      chosen_.push_back(named(name).key);
    }
    parameters.erase(choice);
  }
  for (const Value& parameter : parameters) {
    for (const std::string& name : chosen_) {
      if (all_.find(name)->find(parameter.key) != nullptr) {
        warn(fmt::format("the values of {} replace that of the variant {}", parameter.key,
                         in_quotes(name)));
      }
    }
  }
}

std::vector<Value> Variants::crossed_with(const std::vector<Value>& settings, Index seeds) const {
  if (chosen_.empty()) {
    return settings;
  }
  require_sweep_size(
      static_cast<double>(chosen_.size() * settings.size()) * static_cast<double>(seeds),
      fmt::format("{} variants × {} settings × {} seeds", chosen_.size(), settings.size(), seeds));
  std::vector<Value> crossed;
  for (const std::string& name : chosen_) {
    for (const Value& setting : settings) {
      Value& each = crossed.emplace_back(Value::map().set(variant_key, Value::of_text(name)));
      each.items.insert(each.items.end(), setting.items.begin(), setting.items.end());
    }
  }
  return crossed;
}

std::vector<Value> Variants::overrides_of(const Value& setting) const {
  std::vector<Value> overrides;
  if (const Value* name = setting.find(variant_key)) {
    std::ranges::copy_if(named(*name).items, std::back_inserter(overrides),
                         [&](const Value& change) { return setting.find(change.key) == nullptr; });
  }
  std::ranges::copy_if(setting.items, std::back_inserter(overrides),
                       [](const Value& change) { return change.key != variant_key; });
  return overrides;
}

}  // namespace netkiln
