#include "diagnosis/divergence.hpp"

#include <fmt/format.h>

#include "diagnosis/symptoms.hpp"
#include "support/interrupts.hpp"
#include "support/messages.hpp"
#include "support/text.hpp"
#include "train/evaluation.hpp"

namespace netkiln {
namespace {

/// A run has run away once its loss and some layer's weights are so many times their first size.
constexpr double runaway_loss = 10;
constexpr double runaway_growth = 10;
/// Beyond this size, values may overflow in any layer.
constexpr double overflowing = 1e6;
/// What goes wrong later is no fault of the start.
constexpr Index early_steps = 100;

constexpr const char* check_its_code =
    "no learning rate cures that: look for a logarithm, root, power or division that such values "
    "break";

/// The first layer that makes NaN or infinity out of ordinary values.
std::optional<Diagnosis> find_broken_forward(const Model& model, const std::vector<NodeView>& views,
                                             const std::string& when) {
  for (int node = model.input_count(); node < std::ssize(views); ++node) {
    if (const double size = input_size(model, views, node); !views[node].values.is_finite()) {
      if (!(size < overflowing)) {
        return std::nullopt;
      }
      return blame_layer(model, node,
                         fmt::format("gave NaN or infinity {}, when its {} got values of about {}",
                                     when, model.nodes()[node].choice.type(), roughly(size)),
                         check_its_code);
    }
  }
  return std::nullopt;
}

/// The same for the loss, the gradients and the updates, in the order in which they are computed.
std::optional<Diagnosis> find_broken_backward(const Setup& setup, const StepView& view,
                                              const std::string& when) {
  const Model& model = setup.network.model;
  const std::vector<NodeView>& views = view.nodes;
  if (std::ranges::any_of(views, [](auto& node) { return !(node.values.size() < overflowing); })) {
    return std::nullopt;
  }
  for (Index head = 0; head < model.wanted_outputs(); ++head) {
    const NodeView& output = views[model.outputs()[head]];
    const bool is_last = model.outputs()[head] + 1 == std::ssize(views);
    if (is_last && (!output.gradient.is_finite() ||
                    (model.wanted_outputs() == 1 && !std::isfinite(view.loss)))) {
      return Diagnosis{
          "",
          fmt::format(
              "no layer went wrong: the loss '{}' gave NaN or infinity {}, for outputs of about {}",
              setup.network.heads[head].choice.type(), when, roughly(output.values.size())),
          check_its_code};
    }
  }
  for (int node = static_cast<int>(views.size()) - 1; node >= model.input_count(); --node) {
    const auto is_spoiled = [&views](int input) { return !views[input].gradient.is_finite(); };
    if (views[node].gradient.size() < overflowing &&
        (!std::isfinite(views[node].gradient_norm) ||
         std::ranges::any_of(model.nodes()[node].inputs, is_spoiled))) {
      return blame_layer(
          model, node,
          fmt::format("gave a gradient of NaN or infinity {}, in the backward pass of its {}", when,
                      model.nodes()[node].choice.type()),
          check_its_code);
    }
  }
  for (const int layer : learning_layers(model)) {
    if (!std::isfinite(views[layer].growth) &&
        view.rates[layer] * views[layer].gradient_norm < overflowing) {
      return blame_layer(model, layer,
                         fmt::format("got weights of NaN or infinity from the optimizer '{}' {}, "
                                     "though its gradient was finite",
                                     setup.experiment.optimizer.type(), when),
                         "look for a division by zero there, as with an epsilon of 0");
    }
  }
  return std::nullopt;
}

Diagnosis blame_rate(const Replay& replay, const StepView& view) {
  const Model& model = replay.setup().network.model;
  const int layer = most_grown(model, view.nodes);
  const double rate = view.rates[layer];
  const std::string what =
      fmt::format("exploded first: by step {} its weights were {} times their initial size",
                  with_commas(view.step), roughly(view.nodes[layer].growth));
  if (const double decay = replay.optimizer_of(layer).weight_decay;
      rate * decay > 2 && decay > rate) {
    return blame_layer(
        model, layer, what + ", as each step's weight decay overshoots zero",
        fmt::format("lower optimizer.weight_decay (now {:g}) far below 1 / learning rate", decay));
  }
  if (rate > replay.optimizer_of(layer).learning_rate * 1.5) {
    return blame_layer(model, layer,
                       what + ", and the schedule had raised the learning rate to " + roughly(rate),
                       "change the schedule so that the rate stays lower; 'netkiln lr-find' shows "
                       "how high it may go");
  }
  return blame_layer(model, layer, what + ", as happens when the learning rate is too high",
                     lower_rate_remedy(replay, layer) + "; or set training.clip_norm");
}

/// Training was sound, so it is the held-out rows that the model fails on.
std::optional<Diagnosis> find_broken_evaluation(const Setup& setup) {
  const Model& model = setup.network.model;
  for (const auto& [name, split] : setup.data.splits) {
    NodeStatistics statistics(model);
    Evaluator(setup.network, &statistics).predict(*split, {});
    if (auto found =
            find_broken_forward(model, node_views(model, statistics), "on the " + name + " rows")) {
      return found;
    }
  }
  return std::nullopt;
}

/// Follows a replay's steps until one shows what went wrong.
class Onset {
 public:
  explicit Onset(const Replay& replay)
      : replay_(replay), all_(replay.setup().network.model.nodes().size(), true) {}

  bool is_high(double loss) const {
    return !(loss <= runaway_loss * std::abs(replay_.first().loss));
  }

  std::optional<Diagnosis> see(const StepView& view) {
    const Model& model = replay_.setup().network.model;
    const std::string when = "at step " + with_commas(view.step);
    std::optional<Diagnosis> broken = find_broken_forward(model, view.nodes, when);
    if (broken = broken ? broken : find_broken_backward(replay_.setup(), view, when); broken) {
      return broken;
    }
    // A step's loss shows what the update before it did.
    if (is_high(view.loss) && grown_) {
      return conclude();
    }
    const double growth = view.nodes[most_grown(model, view.nodes)].growth;
    if (std::isfinite(growth) && growth > runaway_growth) {
      grown_ = view;
    }
    return std::nullopt;
  }

  std::optional<Diagnosis> conclude() const {
    std::optional<Diagnosis> found;
    if (!grown_ || grown_->step <= early_steps) {
      found = find_unscaled_data(replay_, all_);
      found = found ? found : find_large_start(replay_, all_);
    }
    return found || !grown_ ? found : blame_rate(replay_, *grown_);
  }

 private:
  const Replay& replay_;
  std::vector<bool> all_;
  /// The last step after which some layer's weights were large.
  std::optional<StepView> grown_;
};

}  // namespace

std::optional<Diagnosis> diagnose_divergence(const Setup& setup, Index step,
                                             const std::function<void(Training&)>& skip_ahead) {
  Replay replay(setup);
  Onset onset(replay);
  std::optional<Diagnosis> found = onset.see(replay.first());
  Training& training = replay.training();
  if (!found && !replay.has_diverged()) {
    skip_ahead(training);
  }
  while (!found && !replay.has_diverged() && training.step() < step) {
    if (caught_interrupt() != 0) {
      return std::nullopt;
    }
    if (training.step() < steps_before_divergence ||
        training.step() + steps_before_divergence >= step || onset.is_high(training.batch_loss())) {
      found = onset.see(replay.inspect());
    } else {
      replay.pass();
    }
  }
  if (!found && !replay.has_diverged()) {
    found = find_broken_evaluation(replay.setup());
  }
  return found ? found : onset.conclude();
}

}  // namespace netkiln
