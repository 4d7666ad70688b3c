#include "train/batch_stage.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "data/tokens/vocabulary.hpp"
#include "support/messages.hpp"
#include "train/stored_run.hpp"

namespace netkiln {
namespace {

template <class Items, class Projection = std::identity>
Index position_among(const Items& items, const std::string& name, Projection projection = {}) {
  const auto found = std::ranges::find(items, name, projection);
  return found == items.end() ? -1 : found - items.begin();
}

const std::string& target_name(const std::string& head, const HeadSection& section) {
  return section.target.empty() ? head : section.target[0];
}

bool reads_classes(const HeadSection& head) {
  return head.loss.make()->reads(head.classes ? 1 : 2) == TargetKind::classes;
}

}  // namespace

BatchStage::BatchStage(const Experiment& experiment, Encoding encoding,
                       std::vector<InputSource> sources, ModelPlan plan)
    : section_(experiment.batch.value()),
      registry_(experiment.registry),
      heads_(experiment.heads),
      seed_(experiment.seed),
      encoding_(std::move(encoding)),
      sources_(std::move(sources)),
      plan_(std::move(plan)),
      formula_(section_.forward),
      results_(formula_.returned_names()) {
  const auto is_column = [](const TargetEncoding& target) { return !target.columns.empty(); };
  const bool has_one = std::ranges::count_if(encoding_.targets, is_column) == 1;
  const std::vector<std::string> read = formula_.names();
  for (const TargetEncoding& target : encoding_.targets) {
    target_names_.push_back(is_column(target) ? (has_one ? "target" : target.head + "_target")
                                              : "");
    if (position_among(read, target_names_.back()) >= 0) {
      targets_read_.push_back(std::ssize(target_names_) - 1);
      plan_.inputs.push_back({target_names_.back(), target.shape});
    }
  }
  for (const std::string& name : results_) {
    if (position_among(plan_.inputs, name, &ModelInput::name) < 0) {
      field_names_.push_back(name);
    }
  }
  for (const ModelInput& input : plan_.inputs) {
    if (const std::optional<Place> place = formula_.unread_assignment(input.name)) {
      throw InputError(
          fmt::format("the batch stage changes {}, but does not return it", in_quotes(input.name)),
          "add it to the last line", *place);
    }
  }
  for (const auto& entry : section_.defaults) {
    if (position_among(field_names_, entry.first) < 0) {
      throw InputError(
          fmt::format("the batch stage returns no new field {}", in_quotes(entry.first)),
          suggest(entry.first, field_names_), experiment.place("batch.defaults." + entry.first));
    }
  }
  plan_.find_vocabulary = [this](int input) {
    return encoding_.vocabularies[plan_.inputs[input].name];
  };
}

Index BatchStage::result_named(const std::string& name) const {
  return position_among(results_, name);
}

Index BatchStage::result_for(const Head& head, Index number) const {
  return result_named(head.target.field.empty() && number < std::ssize(target_names_)
                          ? target_names_[number]
                          : head.target.field);
}

std::optional<float> BatchStage::default_of(const std::string& field) const {
  const Index at = position_among(section_.defaults, field, &Entries<double>::value_type::first);
  return at < 0 ? std::nullopt : std::optional(static_cast<float>(section_.defaults[at].second));
}

InputError BatchStage::mistake(const std::string& message, const std::string& hint) const {
  return InputError("the batch stage " + message, hint, section_.forward.place);
}

std::vector<std::string> BatchStage::classes_of_input(Index input) const {
  if (input >= std::ssize(sources_)) {
    const Targets& targets = encoding_.targets[targets_read_[input - sources_.size()]].targets;
    return targets.kind == TargetKind::classes ? targets.classes : std::vector<std::string>();
  }
  const Vocabulary* tokens = encoding_.inputs[sources_[input].input].columns[0]->tokens();
  return tokens != nullptr ? tokens->labels() : std::vector<std::string>();
}

std::vector<Expression> BatchStage::compute(Mode mode, formula::Scope& scope) const {
  scope.names["training"] = mode == Mode::training;
  for (Index input = 0; input < std::ssize(plan_.inputs); ++input) {
    const std::string& name = plan_.inputs[input].name;
    if (const Index count = std::ssize(classes_of_input(input)); count > 0) {
      scope.names[name + ".classes"] = count;
      if (input >= std::ssize(sources_) && plan_.inputs[input].shape.size() == 1) {
        scope.names[name] = scope.names[name].expression.reshape({Extent::rows()});
      }
    }
  }
  const formula::Object returned = formula_.run(scope);
  std::vector<Expression> results;
  for (const formula::Object& each :
       returned.items.size() == results_.size() ? returned.items : std::vector{returned}) {
    const bool has_rows = each.is_tensor() && (each.expression.rank() == 0 ||
                                               each.expression.size(0) == Extent::rows());
    if (!has_rows && !each.is_number()) {
      throw mistake(
          fmt::format("returns {} as {}", each.description(), in_quotes(results_[results.size()])),
          "give it the batch, N, as its first axis");
    }
    const Expression result = each.tensor(scope.graph);
    results.push_back(result.rank() == 0 ? result.expand({Extent::rows()}) : result);
  }
  return results;
}

void BatchStage::check_target(Index head, const Shape& given) const {
  const TargetEncoding& target = encoding_.targets[head];
  if (given.size() == target.shape.size()) {
    return;
  }
  const Index classes = target.targets.class_count();
  if (target.targets.kind != TargetKind::classes || given.last() != classes ||
      given.size() != target.shape.size() * classes) {
    throw mistake(fmt::format("returns {} as N×{}, but it is N×{} in the data",
                              in_quotes(target_names_[head]), given.text(), target.shape.text()),
                  "keep its shape, or for soft labels add an axis with each class's share");
  }
  if (dynamic_cast<const FormulaLoss*>(heads_[head].second.loss.make().get()) != nullptr) {
    throw mistake("gives soft labels to a formula, whose 'target' is one class",
                  "return them under another name, and read that in the loss");
  }
}

void BatchStage::check_results(const Model& model) const {
  for (Index result = 0; result < std::ssize(results_); ++result) {
    const std::string& name = results_[result];
    const Node& node = model.output(result);
    const Index input = position_among(plan_.inputs, name, &ModelInput::name);
    if (input >= std::ssize(sources_)) {
      check_target(targets_read_[input - sources_.size()], node.shape);
    } else if (input >= 0 && (node.shape.dims != model.nodes()[input].shape.dims ||
                              node.lengths != model.nodes()[input].lengths)) {
      throw mistake(fmt::format("returns {} as N×{}, but it is N×{} in the data", in_quotes(name),
                                node.shape.text(), model.nodes()[input].shape.text()),
                    "keep its shape, which 'predict' gives the model, or give it a new name");
    } else if (node.lengths != even_rows &&
               node.lengths != model.nodes()[model.lengths()[node.lengths].input].lengths) {
      throw mistake(fmt::format("returns {} with other steps than any input", in_quotes(name)),
                    "keep each sequence's length");
    }
  }
}

const Model& BatchStage::model(Mode mode) {
  const std::scoped_lock lock(mutex_);
  std::unique_ptr<FormulaModel>& known = models_[mode == Mode::training ? 0 : 1];
  if (!known) {
    if (find_files) {
      std::exchange(find_files, {})();
    }
    auto made = std::make_unique<FormulaModel>(
        FormulaModel::Definition{"batch", section_.forward.place, section_.layers, section_.augment,
                                 [this, mode](Expansion& /*expansion*/, formula::Scope& scope) {
                                   return compute(mode, scope);
                                 },
                                 results_.size()},
        *with_stored_runs(registry_, encoding_), plan_);
    check_results(made->model);
    require_memory(made->model, made->model.weight_bytes());
    made->model.allocate(seed_);
    known = std::move(made);
  }
  return known->model;
}

std::vector<std::string> BatchStage::classes_behind(Index result) {
  const std::vector<bool> needed = model(Mode::training).needed_for({result});
  for (Index input = std::ssize(plan_.inputs) - 1; input >= 0; --input) {
    if (std::vector<std::string> classes = classes_of_input(input);
        needed[input] && !classes.empty()) {
      return classes;
    }
  }
  return {};
}

std::vector<FieldEncoding> BatchStage::describe_fields() {
  std::vector<FieldEncoding> fields;
  for (const std::string& name : field_names_) {
    const Index result = result_named(name);
    const Model& own = model(Mode::training);
    const Node& node = own.output(result);
    const Node& evaluated = model(Mode::evaluation).output(result);
    if (evaluated.shape.dims != node.shape.dims || evaluated.lengths != node.lengths) {
      throw mistake(fmt::format("returns {} as N×{} in training, but as N×{} in evaluation",
                                in_quotes(name), node.shape.text(), evaluated.shape.text()),
                    "give it one shape");
    }
    const bool needs_classes = std::ranges::any_of(heads_, [&name](const auto& head) {
      return target_name(head.first, head.second) == name && reads_classes(head.second);
    });
    fields.push_back({name, node.shape,
                      node.lengths == even_rows ? -1 : own.lengths()[node.lengths].input,
                      needs_classes ? classes_behind(result) : std::vector<std::string>()});
  }
  return fields;
}

TargetEncoding target_of_head(const std::string& head, const HeadSection& section,
                              const TargetEncoding& given,
                              const std::vector<FieldEncoding>& fields) {
  const Index at = position_among(fields, target_name(head, section), &FieldEncoding::name);
  if (at < 0 || !given.is_penalty() || !section.loss.make()->needs_target()) {
    return given;
  }
  const FieldEncoding& field = fields[at];
  TargetEncoding target{.head = head, .shape = field.shape, .field = field.name};
  if (!reads_classes(section)) {
    target.targets.width = field.shape.size() / (field.lengths_of < 0 ? 1 : field.shape[0]);
    return target;
  }
  target.targets.kind = TargetKind::classes;
  target.targets.classes = section.classes ? std::vector<std::string>() : field.classes;
  for (Index label = 0; label < section.classes.value_or(0); ++label) {
    target.targets.classes.push_back(std::to_string(label));
  }
  if (target.targets.classes.empty()) {
    throw InputError(
        fmt::format("the loss '{}' needs classes, but the field {} is computed from none",
                    section.loss.type(), in_quotes(field.name)),
        "if it holds class indices, give the head their number as 'classes'; return soft labels "
        "as 'target', or read them in a formula loss",
        section.loss.place());
  }
  return target;
}

namespace {

void refuse_unread_fields(const Experiment& experiment, const Network& network) {
  const Model& model = network.model;
  std::vector<bool> is_read(model.nodes().size());
  for (const Node& node : model.nodes()) {
    std::ranges::for_each(node.inputs, [&is_read](int input) { is_read[input] = true; });
  }
  std::vector<std::string> known{"target"};
  for (std::size_t input = 0; input < network.sources.size(); ++input) {
    known.push_back(model.nodes()[input].name);
  }
  for (const Head& head : network.heads) {
    known.push_back(head.name());
  }
  for (int input = static_cast<int>(network.sources.size()); input < model.input_count(); ++input) {
    const std::string& name = model.nodes()[input].name;
    const auto learns_it = [&name](const Head& head) { return head.target.field == name; };
    if (!is_read[input] && std::ranges::none_of(network.heads, learns_it)) {
      std::erase(known, "");
      throw InputError(fmt::format("the batch stage returns {}, which no layer, head or loss reads",
                                   in_quotes(name)),
                       "use it, or leave it out of the last line; " + suggest(name, known),
                       experiment.place("batch.forward"));
    }
  }
}

/// The metrics of rows that are mixed say nothing of real ones.
void refuse_mixed_targets(const Experiment& experiment, const Network& network) {
  BatchStage& stage = *network.batch;
  for (Index head = 0; head < std::ssize(network.heads) && stage.makes_fields(); ++head) {
    const Index result = stage.result_for(network.heads[head], head);
    if (result < 0 || !network.heads[head].target.field.empty()) {
      continue;
    }
    const Model& model = stage.model(BatchStage::Mode::evaluation);
    const std::vector<bool> needed = model.needed_for({result});
    for (std::size_t node = 0; node < needed.size(); ++node) {
      if (needed[node] && model.nodes()[node].mixes_rows()) {
        throw InputError(
            "the batch stage makes a new field, so it runs in evaluation too, where it would mix "
            "the targets of different rows",
            "mix inputs and targets in training alone, as in 'target = mixed if training else "
            "target'",
            experiment.place("batch.forward"));
      }
    }
  }
}

void refuse_given_targets(const Experiment& experiment, const Network& network) {
  BatchStage& stage = *network.batch;
  const std::vector<Index>& heads = stage.targets_read();
  for (std::size_t i = 0; i < heads.size() && stage.makes_fields(); ++i) {
    const std::vector<bool> reaches = network.model.needed_for({heads[i]});
    for (int input = 0; input < network.model.input_count(); ++input) {
      const std::string& name = network.model.nodes()[input].name;
      if (const Index result = stage.result_named(name);
          reaches[input] && result >= 0 &&
          stage.model(BatchStage::Mode::evaluation)
              .needed_for({result})[network.sources.size() + i]) {
        throw InputError(
            fmt::format("the batch stage computes {} from the target, so in evaluation the model "
                        "would be given its answers",
                        in_quotes(name)),
            "do that in training alone, as in 'a if training else b'",
            experiment.place("batch.forward"));
      }
    }
  }
}

}  // namespace

void check_batch_stage(const Experiment& experiment, const Network& network) {
  refuse_given_targets(experiment, network);
  refuse_unread_fields(experiment, network);
  refuse_mixed_targets(experiment, network);
}

void require_field_defaults(const Network& network, const std::vector<Index>& outputs) {
  const std::vector<bool> needed = network.model.needed_for(outputs);
  for (Index input = std::ssize(network.sources); input < network.model.input_count(); ++input) {
    const std::string& name = network.model.nodes()[input].name;
    if (needed[input] && !network.batch->default_of(name)) {
      throw InputError(
          fmt::format("the answers depend on {}, which only the batch stage makes",
                      in_quotes(name)),
          "choose another layer with --layer, or give it a value under batch.defaults and train "
          "again");
    }
  }
}

}  // namespace netkiln
