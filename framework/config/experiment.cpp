#include <algorithm>

#include "config/checker.hpp"
#include "config/head_checks.hpp"
#include "config/limits.hpp"
#include "config/load.hpp"
#include "config/modules.hpp"
#include "config/pretrained/pinning.hpp"
#include "config/pretrained/pretrained_layer.hpp"
#include "config/pretrained/run_options.hpp"
#include "config/scheduled_values.hpp"
#include "config/tree.hpp"
#include "config/vars.hpp"
#include "config/yaml.hpp"

namespace netkiln {
namespace {

const Value* find_part(const Value& tree, const std::string& key) {
  for (std::size_t i = 0; tree.is_list() && i < tree.items.size(); ++i) {
    const Value* name = tree.items[i].find("name");
    if (key == std::to_string(i) || (name != nullptr && name->text == key)) {
      return &tree.items[i];
    }
  }
  return tree.find(key);
}

/// The checked tree becomes a run's config.yaml, which must itself be within the limits.
void check_written_size(const Value& tree) {
  TreeSize size = TreeSize::of(tree);
  size.bytes = std::ssize(to_yaml(tree));
  TreeSize().add(size, tree.place);
}

}  // namespace

Place Experiment::place(std::string_view key_path) const {
  Place nearest = tree.place;
  const Value* value = &tree;
  for (const std::string& key : split_key_path(key_path)) {
    value = value != nullptr ? find_part(*value, key) : nullptr;
    nearest = value != nullptr && value->place.source ? value->place : nearest;
  }
  return nearest;
}

Place Experiment::head_place(const std::string& head, const std::string& key) const {
  if (!head.empty()) {
    return place("heads." + head + '.' + key);
  }
  return place(std::ranges::count(single_head_keys, key) > 0 ? key : "loss");
}

std::shared_ptr<Registry> builtin_registry() {
  auto registry = std::make_shared<Registry>();
  add_builtins(*registry);
  // It reads YAML, which is more than the SDK offers to a plugin.
  registry->add<PretrainedLayer>("pretrained");
  registry->add<RunLayerOptions>("run");
  return registry;
}

Description placement_of(Kind kind) {
  if (kind == Kind::layer || kind == Kind::metric) {
    return kind == Kind::layer ? Spec<LayerPlacement>::collect() : Spec<MetricPlacement>::collect();
  }
  return kind == Kind::optimizer ? Spec<OptimizerPlacement>::collect() : Description();
}

std::string figure_name(const Value& metric) {
  const Value* name = metric.find("name");
  return (name != nullptr && !name->text.empty() ? name : type_of(metric))->text;
}

std::string headed_name(const std::string& head, const std::string& figure) {
  return head.empty() ? figure : head + '.' + figure;
}

Value check_option(const Value& given, const Option& option, const Registry& registry) {
  Problems problems;
  const Value checked =
      check_tree(Value::map().set(option.name, given), {option}, registry, problems);
  problems.throw_any();
  return checked.items.front();
}

Value check_component(const Value& component, Kind kind, const Registry& registry) {
  return check_option(component,
                      {.name = kind_name(kind),
                       .help = "Write its type.",
                       .type = {.form = OptionType::Form::component, .component = kind},
                       .is_required = true},
                      registry);
}

Experiment check_experiment(const Value& written, std::shared_ptr<const Registry> registry) {
  if (!written.is_map()) {
    throw InputError("an experiment is a map of keys, but found " + found_text(written),
                     "write lines such as 'dataset: mnist'", written.place);
  }
  const Value tree = with_vars_applied(written);
  registry = with_own_modules(tree, std::move(registry));
  const std::vector<Option> options = Spec<Experiment>::collect().options;
  Problems problems;
  Value checked = check_tree(tree, options, *registry, problems);
  cross_check(tree, checked, problems);
  problems.throw_any();
  pin_pretrained_models(checked);
  check_written_size(checked);

  Experiment experiment;
  assign_options(&experiment, options, checked, *registry);
  if (experiment.loss) {
    HeadSection& head = experiment.heads.emplace_back().second;
    static_cast<DecisionKeys&>(head) = experiment;
    head.loss = experiment.loss;
    head.metrics = experiment.metrics;
    head.positive = experiment.positive;
    head.label_separator = experiment.label_separator;
  }
  experiment.tree = std::move(checked);
  experiment.registry = std::move(registry);
  check_scheduled_values(experiment);
  return experiment;
}

}  // namespace netkiln
