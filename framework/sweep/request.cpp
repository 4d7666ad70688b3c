#include "sweep/request.hpp"

#include <algorithm>

#include "archive/experiment_file.hpp"
#include "config/checker.hpp"
#include "config/load.hpp"
#include "support/dotted_names.hpp"
#include "sweep/settings.hpp"
#include "sweep/space.hpp"

namespace netkiln {
namespace {

bool is_about_sweep(const std::string& argument) {
  return lies_in(argument.substr(0, argument.find('=')), "sweep");
}

/// What holds for the whole sweep, as overrides of the file.
std::vector<std::string> sweep_overrides(const SweepRequest& request) {
  std::vector<std::string> overrides;
  std::ranges::copy_if(request.parameters, std::back_inserter(overrides), is_about_sweep);
  if (request.seeds) {
    overrides.push_back("sweep.seeds=" + std::to_string(*request.seeds));
  }
  if (request.trials) {
    overrides.emplace_back("sweep.method=random");
    overrides.push_back("sweep.trials=" + std::to_string(*request.trials));
  }
  if (request.folds) {
    overrides.emplace_back("split.validation=null");
    overrides.emplace_back("split.fold=null");
    overrides.push_back("split.folds=" + std::to_string(*request.folds));
  }
  if (!request.metric.empty()) {
    overrides.push_back("sweep.metric=" + request.metric);
  }
  if (request.halving) {
    overrides.emplace_back("sweep.halving=true");
  }
  if (request.refit) {
    overrides.emplace_back("sweep.refit=true");
  }
  return overrides;
}

/// The rest of the file may be whole only once a setting is applied, so this part is checked alone.
SweepSection checked_sweep_section(const Value& written) {
  const std::vector<Option> options = Spec<SweepSection>::collect().options;
  const Registry none;
  Problems problems;
  const Value checked = check_tree(written, options, none, problems);
  problems.throw_any();
  SweepSection section;
  assign_options(&section, options, checked, none);
  if (section.method == "random" && !section.trials) {
    throw InputError("a random sweep needs a number of trials", "add 'trials: 20' or --trials 20",
                     written.find("method")->place);
  }
  if (section.method == "grid" && section.trials) {
    throw InputError("a grid tries every setting, so it has no number of trials",
                     "remove it, or add 'method: random'", written.find("trials")->key_place);
  }
  return section;
}

std::vector<Value> gather_parameters(const Value& section, const SweepRequest& request) {
  const Value* written = section.find("parameters");
  Value parameters = written != nullptr && written->is_map() ? *written : Value::map();
  Value typed = Value::map();
  Problems problems;
  for (const std::string& argument : request.parameters) {
    if (is_about_sweep(argument)) {
      continue;
    }
    problems.attempt([&] {
      const Value values = parse_parameter(argument);
      if (typed.find(values.key) != nullptr) {
        throw InputError("'" + values.key + "' is given twice",
                         "give all of its values at once, as in KEY=A,B", values.key_place);
      }
      typed.set(values.key, {});
      parameters.set(values.key, values);
    });
  }
  for (const Value& parameter : parameters.items) {
    if (lies_in(parameter.key, "sweep")) {
      problems.add("a sweep cannot vary its own section", "remove this key", parameter.key_place);
    }
  }
  problems.throw_any();
  return parameters.items;
}

}  // namespace

SweepDesign design_sweep(const SweepRequest& request) {
  SweepDesign design{request.tree ? *request.tree
                                  : read_experiment_file(request.file, sweep_overrides(request))};
  if (request.tree) {
    apply_overrides(design.base, sweep_overrides(request));
  }
  const Value* found = design.base.find("sweep");
  const Value written = found != nullptr && !found->is_null() ? *found : Value::map();
  design.base.erase("sweep");

  const SweepSection section = checked_sweep_section(written);
  const Value* seed = design.base.find("seed");
  std::vector<Value> parameters = gather_parameters(written, request);
  design.variants = Variants(written.find("variants"));
  design.variants.choose(parameters);
  design.seeds = section.seeds.value_or(1);
  design.settings = design.variants.crossed_with(
      expand_space(section, parameters, seed != nullptr && !seed->is_null() ? seed->integer() : 0),
      design.seeds);
  design.halving = section.halving;
  design.refit = section.refit;
  if (const Value* metric = written.find("metric")) {
    design.metric = *metric;
  }
  return design;
}

}  // namespace netkiln
