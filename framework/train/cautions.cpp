#include "train/cautions.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace netkiln {
namespace {

void caution_on_scores(Setup& setup, Index number) {
  const Head& head = setup.network.heads[number];
  const Node& last = scoring_node(setup.network.model, number);
  if (head.meaning != Head::Meaning::classes) {
    return;
  }
  if (last.setup.scores == LayerSetup::Scores::never_negative) {
    setup.warn(
        "a ReLU on the logits can switch a class off for good: once its score is negative, "
        "no gradient reaches it",
        "remove it, unless it is intended", last.choice.place());
  } else if (last.setup.scores == LayerSetup::Scores::zero_to_one) {
    setup.warn(fmt::format("the loss '{}' reads plain scores, and this {} confines them to 0..1",
                           head.choice.type(), last.choice.type()),
               "remove it, unless it is intended", last.choice.place());
  }
}

void caution_on_frozen_layers(Setup& setup) {
  const std::vector<Node>& nodes = setup.network.model.nodes();
  // A tensor that it shares with a layer that learns does not stay.
  const auto stays = [&model = setup.network.model](const Node& node) {
    return std::ranges::any_of(node.table_positions, [&](int position) {
      const Parameter& parameter = model.parameters()[position];
      return parameter.spec.learned && !model.learns(parameter) && !parameter.base;
    });
  };
  const auto first = std::ranges::find_if(nodes, stays);
  if (first == nodes.end() || !setup.experiment.model.weights.empty()) {
    return;
  }
  const auto others = std::ranges::count_if(nodes, stays) - 1;
  setup.warn(
      fmt::format("the frozen layer '{}' keeps its initial, untrained weights{}", first->name,
                  others > 0 ? fmt::format(", like {} more after it", others) : ""),
      "set model.weights to load trained ones", first->choice.place("trainable"));
}

/// Grey or colour planes of a roughly square picture. A long 1×length×channels signal is not.
bool looks_channels_first(const Shape& shape) {
  constexpr Index most_colours = 4;
  return shape.is_image() && (shape[0] == 1 || shape[0] == 3) && shape[2] > most_colours &&
         shape[1] <= 2 * shape[2] && shape[2] <= 2 * shape[1];
}

void caution_on_image_order(Setup& setup) {
  const Experiment& experiment = setup.experiment;
  const std::vector<Node>& nodes = setup.network.model.nodes();
  const Shape& shape = nodes.front().shape;
  const auto convolves = [](const Node& node) {
    return node.shape.is_image() && node.learns() && !node.keeps_state();
  };
  if (!looks_channels_first(shape) || std::ranges::none_of(nodes, convolves)) {
    return;
  }
  const bool written = !experiment.model.inputs.empty();
  setup.warn(fmt::format("an image is height × width × channels, so {} means {} channels",
                         shape.text(), shape.last()),
             written ? fmt::format("if the channels come first, write [{}, {}, {}]", shape[1],
                                   shape[2], shape[0])
                     : "if the channels come first, set 'channels_first: true' in the dataset",
             experiment.place(written ? "model.inputs" : "dataset"));
}

void caution_on_single_rows(Setup& setup) {
  const std::vector<Node>& nodes = setup.network.model.nodes();
  const auto starved = std::ranges::find_if(nodes, [](const Node& node) {
    return node.setup.batch_sums > 0 && !node.frozen && node.shape.size() == node.shape.last();
  });
  if (setup.batch_rows == 1 && starved != nodes.end()) {
    setup.warn(
        fmt::format("in batches of one row, '{}' has no variance to standardize by", starved->name),
        "raise training.batch_size, or use layer_norm", starved->choice.place());
  }
}

void caution_on_mixed_rows(Setup& setup) {
  const Model& model = setup.network.model;
  for (const Node& node : model.nodes()) {
    if (node.mixes_rows() && !node.serves_loss) {
      setup.warn(fmt::format("the formula of '{}' mixes the rows of a batch, so predictions depend "
                             "on the batch that a row is in",
                             node.name),
                 "unless that is intended, keep axis 0 out of its sums and products",
                 node.choice.place());
      return;
    }
  }
}

void caution_on_last_batch(Setup& setup) {
  const std::vector<Node>& nodes = setup.network.model.nodes();
  const auto mixer = std::ranges::find_if(nodes, &Node::mixes_rows);
  if (mixer != nodes.end() && !setup.experiment.training.drop_last &&
      setup.data.train().rows() % setup.batch_rows == 1) {
    setup.warn(
        "each epoch ends with a batch of one row, which this formula cannot compare with "
        "any other",
        "set 'training.drop_last: true'", mixer->choice.place());
  }
}

void caution_on_schedule(Setup& setup) {
  const Experiment& experiment = setup.experiment;
  const Progress start{0, setup.schedule_steps, setup.steps_per_epoch,
                       experiment.optimizer.make()->learning_rate};
  for (const Diagnostic& caution : experiment.schedule.make()->cautions(start)) {
    setup.warn(caution.message, caution.hint, experiment.schedule.place(caution.option));
  }
}

}  // namespace

void add_cautions(Setup& setup) {
  for (Index head = 0; head < std::ssize(setup.network.heads); ++head) {
    caution_on_scores(setup, head);
  }
  caution_on_frozen_layers(setup);
  caution_on_image_order(setup);
  caution_on_single_rows(setup);
  caution_on_mixed_rows(setup);
  caution_on_last_batch(setup);
  caution_on_schedule(setup);
}

}  // namespace netkiln
