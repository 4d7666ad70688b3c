#include "train/augmenter.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace netkiln {
namespace {

/// A class is moved as this far below zero, so that whatever fills a border is no class.
constexpr float class_shift = 1 << 20;

std::unique_ptr<Transform> transform_for(const Choice<Transform>& choice, const Shape& shape) {
  std::unique_ptr<Transform> transform = choice.make();
  try {
    transform->setup(shape);
  } catch (const InputError& error) {
    throw choice.locate(error, "transform '" + choice.type() + "': ");
  }
  return transform;
}

/// The target's shape as a picture of the input's size, if it is one.
std::optional<Shape> as_picture_like(const TargetEncoding& target, const Shape& input) {
  const Shape& shape = target.shape;
  if (!target.input.empty() && shape.size() == input.size()) {
    return input;
  }
  if (!input.is_image() || shape.rank() < 2 || shape.rank() > 3 || shape[0] != input[0] ||
      shape[1] != input[1]) {
    return std::nullopt;
  }
  return Shape{shape[0], shape[1], shape.size() / shape[0] / shape[1]};
}

/// Too large to be a few points or boxes.
bool looks_like_picture(const Shape& shape) {
  constexpr Index least_side = 5;
  return (shape.rank() == 2 || shape.rank() == 3) && std::min(shape[0], shape[1]) >= least_side;
}

bool holds_indices(const Network& network, Index input) {
  for (std::size_t i = 0; i < network.sources.size(); ++i) {
    if (network.sources[i].input == input && network.model.nodes()[i].vocabulary > 0) {
      return true;
    }
  }
  return false;
}

}  // namespace

Augmenter::Augmenter(const Experiment& experiment, const Network& network)
    : network_(network), inputs_(network.encoding.inputs.size()), targets_(network.heads.size()) {
  std::vector<Shape> shapes;
  for (const InputEncoding& input : network.encoding.inputs) {
    shapes.push_back(input.shape());
    hidings_.push_back(
        {input.columns[0]->chances_of_unknown(), Random(experiment.seed, "unknown", input.name)});
  }
  for (Index i = 0; i < std::ssize(network.sources); ++i) {
    Shape& shape = shapes[network.sources[i].input];
    shape = network.model.nodes()[i].shape.size() == shape.size() ? network.model.nodes()[i].shape
                                                                  : shape;
  }
  const auto picture = std::ranges::find_if(shapes, &Shape::is_image);
  const Shape& lead = picture != shapes.end() ? *picture : shapes[0];
  for (std::size_t number = 0; number < experiment.training.augment.size(); ++number) {
    const Choice<Transform>& choice = experiment.training.augment[number];
    const Random random =
        Random(experiment.seed, "augment", choice.type()).fork(static_cast<Index>(number));
    bool moves_a_target = false;
    for (std::size_t head = 0; head < targets_.size() && choice.make()->moves_pixels(); ++head) {
      const TargetEncoding& target = network.heads[head].target;
      const Shape& own =
          target.input.empty() ? lead : shapes[network.encoding.find_input(target.input)];
      if (!own.is_image() || !target.field.empty() ||
          (target.input.empty() && experiment.preprocess.picture_targets == "plain")) {
        continue;
      }
      if (const auto shape = as_picture_like(target, own)) {
        targets_[head].push_back({transform_for(choice, *shape), random});
        moves_a_target = true;
      } else if (looks_like_picture(target.shape)) {
        throw InputError(
            fmt::format("'{}' moves the pixels of the input, {}, but cannot move those of the "
                        "target, {}, alike",
                        choice.type(), own.text(), target.shape.text()),
            "remove it, or if that target is not an image of the input, set 'preprocess: "
            "{picture_targets: plain}'",
            choice.place());
      }
    }
    for (Index input = 0; input < std::ssize(shapes); ++input) {
      // Inputs vary apart, unless they must stay in line with a target.
      if (shapes[input].is_image() == lead.is_image() && !holds_indices(network, input)) {
        inputs_[input].push_back({transform_for(choice, shapes[input]),
                                  input == 0 || moves_a_target ? random : random.fork(-input)});
      }
    }
    if (std::ranges::all_of(inputs_, &std::vector<Change>::empty)) {
      throw InputError("the transform '" + choice.type() + "' cannot change tokens or ids",
                       "remove it; dropout after the embedding varies them", choice.place());
    }
  }
}

void Augmenter::apply(const std::vector<Change>& changes, Index step, Index first_row,
                      Tensor values, const Head* target) {
  const bool are_classes = target != nullptr && target->meaning == Head::Meaning::classes;
  thread_local std::vector<float> scratch;
  for (const Change& change : changes) {
    scratch.resize(values.width);
    const Random random = change.random.fork(step);
    for (Index row = 0; row < values.rows; ++row) {
      change.transform->apply(
          {values.row(row), scratch, random.fork(first_row + row), target != nullptr, are_classes});
    }
  }
}

void Augmenter::change_input(Index input, Index step, Index first_row, Tensor values) const {
  if (const Hiding& hiding = hidings_[input]; !hiding.chances.empty()) {
    const Random random = hiding.random.fork(step);
    for (Index row = 0; row < values.rows; ++row) {
      float& index = values(row, 0);
      index =
          random.uniform(first_row + row) < hiding.chances[static_cast<Index>(index)] ? 0 : index;
    }
  }
  apply(inputs_[input], step, first_row, values);
}

void Augmenter::change_target(Index head, Index step, Tensor values) const {
  const bool are_classes = network_.heads[head].meaning == Head::Meaning::classes;
  for (float& value : are_classes ? values.all() : std::span<float>()) {
    value -= class_shift;
  }
  // A row of numbers that lacks its target says so by its first value, which must stay put.
  for_real_rows(values, !are_classes, [&](Index first, Index count) {
    apply(targets_[head], step, first, values.slice(first, count), &network_.heads[head]);
  });
  for (float& value : are_classes ? values.all() : std::span<float>()) {
    value = value < -class_shift / 2 ? value + class_shift : NAN;
  }
}

}  // namespace netkiln
