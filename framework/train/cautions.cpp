#include "train/cautions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "support/text.hpp"
#include "train/network.hpp"

namespace netkiln {
namespace {

void caution(Setup& setup, std::string message, std::string hint, Place place) {
  setup.warnings.push_back({std::move(message), std::move(hint), std::move(place), {}, "warning"});
}

void caution_on_logits(Setup& setup) {
  if (setup.network.encoding.targets.kind != TargetKind::classes) {
    return;
  }
  const Choice<Layer>& last = scoring_node(setup.network.model).choice;
  if (last.type() == "relu") {
    caution(setup,
            "a ReLU on the logits can switch a class off for good: once its score is negative, "
            "no gradient reaches it",
            "remove it, unless it is intended", last.place());
  } else if (last.type() == "sigmoid" || last.type() == "softmax") {
    caution(setup,
            fmt::format("the loss '{}' reads plain scores, and this {} confines them to 0..1",
                        setup.network.experiment.loss.type(), last.type()),
            "remove it, unless it is intended", last.place());
  }
}

void caution_on_frozen_layers(Setup& setup) {
  const std::vector<Node>& nodes = setup.network.model.nodes();
  const auto stays = [](const Node& node) { return node.frozen && node.parameter_count() > 0; };
  const auto first = std::ranges::find_if(nodes, stays);
  if (first == nodes.end() || !setup.network.experiment.model.weights.empty()) {
    return;
  }
  const auto others = std::ranges::count_if(nodes, stays) - 1;
  caution(setup,
          fmt::format("the frozen layer '{}' keeps its first, untrained weights{}", first->name,
                      others > 0 ? fmt::format(", like {} more after it", others) : ""),
          "set model.weights to load trained ones", first->choice.place("trainable"));
}

/// Grey or colour planes of a roughly square picture. A long 1×length×channels signal is not.
bool looks_channels_first(const Shape& shape) {
  constexpr Index most_colours = 4;
  return shape.rank() == 3 && (shape[0] == 1 || shape[0] == 3) && shape[2] > most_colours &&
         shape[1] <= 2 * shape[2] && shape[2] <= 2 * shape[1];
}

void caution_on_image_order(Setup& setup) {
  const Experiment& experiment = setup.network.experiment;
  const std::vector<Node>& nodes = setup.network.model.nodes();
  const Shape& shape = nodes.front().shape;
  const auto convolves = [](const Node& node) { return node.choice.type() == "conv2d"; };
  if (!looks_channels_first(shape) || std::ranges::none_of(nodes, convolves)) {
    return;
  }
  const bool written = !experiment.model.inputs.empty();
  caution(setup,
          fmt::format("an image is height × width × channels, so {} means {} channels",
                      shape.text(), shape.last()),
          written ? fmt::format("if the channels come first, write [{}, {}, {}]", shape[1],
                                shape[2], shape[0])
                  : "if the channels come first, set 'channels_first: true' in the dataset",
          experiment.place(written ? "model.inputs" : "dataset"));
}

void caution_on_single_rows(Setup& setup) {
  const std::vector<Node>& nodes = setup.network.model.nodes();
  const auto starved = std::ranges::find_if(nodes, [](const Node& node) {
    return node.choice.type() == "batch_norm" && !node.frozen &&
           node.shape.size() == node.shape.last();
  });
  if (setup.batch_rows == 1 && starved != nodes.end()) {
    caution(
        setup,
        fmt::format("in batches of one row, '{}' has no spread to standardize by", starved->name),
        "raise training.batch_size, or use layer_norm", starved->choice.place());
  }
}

void caution_on_schedule(Setup& setup) {
  const Experiment& experiment = setup.network.experiment;
  const Choice<Schedule>& schedule = experiment.schedule;
  // A plugin may give these names another meaning, or another type.
  constexpr std::array known{"constant", "cosine", "exponential", "plateau", "step"};
  if (std::ranges::count(known, schedule.type()) == 0) {
    return;
  }
  if (const Value* warmup = schedule.value().find("warmup")) {
    const Index steps = Duration::parse(*warmup).steps(setup.steps_per_epoch);
    if (steps > setup.total_steps) {
      caution(setup,
              fmt::format("the warm-up takes {} steps and the run only {}, so the rate never "
                          "reaches learning_rate",
                          with_commas(steps), with_commas(setup.total_steps)),
              "shorten the warm-up, or train for longer", schedule.place("warmup"));
    }
  }
  const double rate = experiment.optimizer.make()->learning_rate;
  if (const Value* least = schedule.value().find("min_learning_rate");
      least != nullptr && least->number() > rate) {
    caution(setup,
            fmt::format("'min_learning_rate' is above the optimizer's learning_rate of {:g}, so "
                        "the rate never falls",
                        rate),
            "set it below that", schedule.place("min_learning_rate"));
  }
}

}  // namespace

void add_cautions(Setup& setup) {
  caution_on_logits(setup);
  caution_on_frozen_layers(setup);
  caution_on_image_order(setup);
  caution_on_single_rows(setup);
  caution_on_schedule(setup);
}

}  // namespace netkiln
