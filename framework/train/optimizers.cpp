#include "train/optimizers.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace netkiln {
namespace {

std::vector<OptimizerGroup> groups_of(const Choice<Optimizer>& choice) {
  const auto& own = choice.registry().find(Kind::optimizer, choice.type())->description.options;
  if (std::ranges::count(own, "groups", &Option::name) > 0) {
    return {};
  }
  return OptionTraits<OptimizerPlacement>::read(choice.value(), choice.registry()).groups;
}

std::string pattern_remedy(const std::string& pattern, const Model& model,
                           const std::vector<std::string>& names) {
  for (const Parameter& parameter : model.parameters()) {
    if (name_matches(pattern + ".*", parameter.name)) {
      return fmt::format("for all of a layer's tensors, write '{}.*'", pattern);
    }
    for (const Parameter::Use& use : parameter.uses) {
      const std::string alias =
          model.nodes()[use.node].tensor_name(model.nodes()[use.node].setup.parameters[use.slot]);
      if (parameter.spec.learned &&
          (name_matches(pattern, alias) || name_matches(pattern + ".*", alias))) {
        return fmt::format("'{}' is shared, and has the name '{}'", alias, parameter.name);
      }
    }
  }
  return suggest(pattern, names) + "; 'optimizer: {groups: null}' drops inherited groups";
}

void require_matches(const OptimizerGroup& group, const Model& model, const Place& place) {
  std::vector<std::string> names;
  for (const Parameter& parameter : model.parameters()) {
    names.insert(names.end(), parameter.spec.learned ? 1 : 0, parameter.name);
  }
  for (const std::string& pattern : group.match) {
    if (std::ranges::none_of(
            names, [&](const std::string& name) { return name_matches(pattern, name); })) {
      throw InputError(fmt::format("the pattern '{}' matches no tensor", pattern),
                       pattern_remedy(pattern, model, names), place);
    }
  }
}

}  // namespace

Optimizers::Optimizers(const Setup& setup) {
  const Experiment& experiment = setup.experiment;
  const Model& model = setup.network.model;
  rule_ = {{},
           std::vector<int>(model.parameters().size()),
           experiment.training.clip_norm,
           setup.precision};
  rule_.optimizers.push_back(optimizers_.emplace_back(experiment.optimizer.make()).get());
  for (const OptimizerGroup& group : groups_of(experiment.optimizer)) {
    const int number = static_cast<int>(optimizers_.size());
    require_matches(group, model,
                    experiment.place(fmt::format("optimizer.groups.{}.match", number - 1)));
    if (group.optimizer && !groups_of(group.optimizer).empty()) {
      throw InputError("a group's optimizer cannot have groups of its own",
                       "list them all in optimizer.groups", group.optimizer.place("groups"));
    }
    Optimizer& optimizer = *optimizers_.emplace_back(
        (group.optimizer ? group.optimizer : experiment.optimizer).make());
    optimizer.learning_rate = group.learning_rate.value_or(optimizer.learning_rate);
    optimizer.weight_decay = group.weight_decay.value_or(optimizer.weight_decay);
    rule_.optimizers.push_back(&optimizer);
    for (std::size_t i = 0; i < model.parameters().size(); ++i) {
      const auto fits = [&](const std::string& pattern) {
        return name_matches(pattern, model.parameters()[i].name);
      };
      if (rule_.optimizer_of[i] == 0 && std::ranges::any_of(group.match, fits)) {
        rule_.optimizer_of[i] = number;
      }
    }
  }
}

double Optimizers::leading_rate() const {
  const auto lead = std::ranges::find_if(
      optimizers_, [](const auto& optimizer) { return optimizer->learning_rate > 0; });
  return lead == optimizers_.end() ? 0 : (*lead)->learning_rate;
}

void Optimizers::scale_rates(double scheduled, std::span<double> rates) const {
  const double lead = leading_rate();
  for (std::size_t i = 0; i < rates.size(); ++i) {
    const double own = optimizers_[i]->learning_rate;
    rates[i] = own == lead ? scheduled : own * (scheduled / lead);
  }
}

}  // namespace netkiln
