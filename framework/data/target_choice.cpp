#include <fmt/format.h>

#include <algorithm>

#include "config/batch_names.hpp"
#include "data/targets.hpp"
#include "formats/column_names.hpp"
#include "support/messages.hpp"

namespace netkiln {
namespace {

class TargetChooser {
 public:
  TargetChooser(const Experiment& experiment, const RawRows& train)
      : experiment_(experiment), train_(train), columns_(train.with(Column::Role::target)) {
    for (const Column* column : columns_) {
      names_.push_back(column->name);
    }
    for (const Column* column : train.with(Column::Role::input)) {
      if (std::ranges::count(inputs_, column->field) == 0) {
        inputs_.push_back(column->field);
      }
    }
  }

  TargetEncoding choose(const std::string& name, const HeadSection& head) const {
    TargetEncoding target{name};
    const std::unique_ptr<Loss> loss = head.loss.make();
    const Place place = experiment_.head_place(name, "target");
    if (!loss->needs_target()) {
      if (!head.target.empty()) {
        throw InputError("the loss '" + head.loss.type() + "' is a penalty, and takes no target",
                         "leave 'target' out", place);
      }
      target.targets.width = 0;
      return target;
    }
    if (const std::string& wanted = head.target.empty() ? name : head.target[0];
        head.target.size() <= 1 && is_batch_field(experiment_, wanted) &&
        std::ranges::count(inputs_, wanted) == 0) {
      target.field = wanted;
      return target;
    }
    if (head.classes) {
      throw InputError("'classes' is for a target that the batch stage makes",
                       "leave it out; the data says which classes it has",
                       experiment_.head_place(name, "classes"));
    }
    Index width = 0;
    for (const std::string& wanted :
         head.target.empty() ? usual_targets(name, place) : head.target) {
      const std::vector<Index> found = ColumnNames(names_).matches(wanted);
      if (!found.empty()) {
        target.columns.push_back(names_[found[0]]);
        target.shape = columns_[found[0]]->shape;
        width += target.shape.size();
      } else if (head.target.size() <= 1 && std::ranges::count(inputs_, wanted) > 0) {
        target.input = wanted;
      } else {
        throw no_such_target(name, wanted, place);
      }
    }
    target.shape = target.columns.size() > 1 ? Shape{width} : target.shape;
    // To a loss that reads either, a mask is yes-or-no answers, or else a class for each pixel.
    const bool is_mask = target.shape.rank() > 1 && measures_classes(head);
    target.targets.kind = loss->reads(target.input.empty() ? (is_mask ? 1 : width) : 2);
    if (!head.label_separator.empty()) {
      const Place key = experiment_.head_place(name, "label_separator");
      if (target.columns.size() != 1 || width != 1 || train_.timeline.window > 0) {
        throw InputError("'label_separator' needs one column of labels as the target",
                         "leave it out", key);
      }
      if (loss->applies().empty() || loss->reads(2) != TargetKind::numbers) {
        throw InputError(
            fmt::format("the loss '{}' cannot give a row several labels", head.loss.type()),
            "use sigmoid_cross_entropy", head.loss.place());
      }
      target.targets.kind = TargetKind::numbers;
      target.spelling.separator = head.label_separator;
    }
    if (!target.input.empty() && target.targets.kind == TargetKind::classes) {
      throw InputError(fmt::format("the loss '{}' needs classes, but the target is the input {}",
                                   head.loss.type(), in_quotes(target.input)),
                       "use a loss for numbers, such as mse", head.loss.place());
    }
    return target;
  }

 private:
  std::vector<std::string> usual_targets(const std::string& head, const Place& place) const {
    if (!head.empty() &&
        (!ColumnNames(names_).matches(head).empty() || std::ranges::count(inputs_, head) > 0)) {
      return {head};
    }
    if (names_.empty()) {
      throw InputError(fmt::format("the rows of {} have no target", train_.source),
                       "name one in the dataset; to learn the input itself, write "
                       "'heads: {copy: {target: input, loss: mse}}'",
                       head.empty() ? experiment_.place("dataset") : place);
    }
    if (!head.empty() && names_.size() > 1) {
      throw no_such_target(head, head, place);
    }
    return names_;
  }

  InputError no_such_target(const std::string& head, const std::string& wanted,
                            const Place& place) const {
    std::vector<std::string> known = names_;
    std::erase(known, "");
    known.insert(known.end(), inputs_.begin(), inputs_.end());
    std::ranges::move(batch_results(experiment_), std::back_inserter(known));
    if (std::ranges::any_of(experiment_.model.layers, [&wanted](const Choice<Layer>& layer) {
          return LayerPlacement::of(layer).name == wanted;
        })) {
      return InputError(
          fmt::format("the head {} needs the target {}, which is a layer of the model",
                      in_quotes(head), in_quotes(wanted)),
          "move a teacher to batch.layers, and return its output there; a loss that is a formula "
          "can read a layer that learns",
          place);
    }
    const bool is_column = !ColumnNames(train_.file_columns).matches(wanted).empty();
    return InputError(
        fmt::format(
            "the head {} needs the target {}, but the data has no target or input of that name",
            in_quotes(head), in_quotes(wanted)),
        is_column ? "list that column in dataset.target"
                  : "set its 'target'; " + suggest(wanted, known),
        place);
  }

  const Experiment& experiment_;
  const RawRows& train_;
  std::vector<const Column*> columns_;
  std::vector<std::string> names_;
  std::vector<std::string> inputs_;
};

}  // namespace

bool measures_classes(const HeadSection& head) {
  return std::ranges::any_of(head.metrics, [](const Choice<Metric>& metric) {
    return metric.make()->needs() == TargetKind::classes;
  });
}

std::vector<TargetEncoding> choose_targets(const Experiment& experiment, const RawRows& train) {
  const TargetChooser chooser(experiment, train);
  std::vector<TargetEncoding> targets;
  for (const auto& [name, head] : experiment.heads) {
    targets.push_back(chooser.choose(name, head));
  }
  return targets;
}

}  // namespace netkiln
