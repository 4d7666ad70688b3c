#include "config/scheduled_values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "config/module_layer.hpp"
#include "formula/language/progress.hpp"

namespace netkiln {
namespace {

bool is_module_option(const Value& layer, const Value& entry, const Registry& registry) {
  const Value* type = layer.find("type");
  const Registration* known = type != nullptr ? registry.find(Kind::layer, type->text) : nullptr;
  return known != nullptr &&
         std::ranges::count(known->description.options, entry.key, &Option::name) > 0 &&
         dynamic_cast<const ModuleLayer*>(Choice<Layer>(layer, registry).make().get()) != nullptr;
}

/// Looks at all that lies within `tree`.
void refuse_schedules(const Value& tree, const Experiment& experiment, bool is_head = false) {
  for (const Value& entry : tree.items) {
    if (!formula::is_scheduled(entry, experiment.tree.find("vars"))) {
      refuse_schedules(entry, experiment);
    } else if (is_head ? entry.key != "weight"
                       : !is_module_option(tree, entry, *experiment.registry)) {
      throw InputError("this value reads 'progress', but it cannot change during a run",
                       "only a head's weight, a module's option and a formula can; 'schedule' "
                       "changes the learning rate",
                       entry.place);
    }
  }
}

void check_weight(const Experiment& experiment, const std::string& head) {
  constexpr int tries = 100;
  const std::function<double(double)> schedule = weight_schedule(experiment, head);
  for (int i = 1; schedule && i <= tries; ++i) {
    const double progress = static_cast<double>(i) / tries;
    if (const double weight = schedule(progress); !std::isfinite(weight) || weight < 0) {
      throw InputError(fmt::format("this weight is {:g} when 'progress' is {:g}", weight, progress),
                       "keep it at 0 or above, as with max(…, 0)",
                       experiment.head_place(head, "weight"));
    }
  }
}

}  // namespace

void check_scheduled_values(const Experiment& experiment) {
  Value rest = Value::map();
  for (const Value& section : experiment.tree.items) {
    if (section.key == "vars" || section.key == "heads") {
      for (const Value& entry : section.items) {
        refuse_schedules(entry, experiment, section.key == "heads");
      }
    } else if (section.key != "modules" && section.key != "sweep") {
      rest.items.push_back(section);
    }
  }
  refuse_schedules(rest, experiment);
  for (const auto& head : experiment.heads) {
    check_weight(experiment, head.first);
  }
}

std::function<double(double)> weight_schedule(const Experiment& experiment,
                                              const std::string& head) {
  const Value* weight = &experiment.tree;
  for (const std::string& key : {std::string("heads"), head, std::string("weight")}) {
    weight = weight != nullptr ? weight->find(key) : nullptr;
  }
  const Value* vars = experiment.tree.find("vars");
  if (weight == nullptr || !formula::is_scheduled(*weight, vars)) {
    return {};
  }
  return [written = formula::expression_in(*weight),
          own = vars != nullptr ? *vars : Value::map()](double progress) {
    formula::Graph graph;
    graph.progress = progress;
    formula::Scope scope = formula::scope_with_vars(graph, &own);
    return written.run(scope).number();
  };
}

}  // namespace netkiln
